"""Rummy's players."""
