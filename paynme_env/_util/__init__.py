"""Plumbing that knows nothing of cards: checks, files, text, threads and workers."""
