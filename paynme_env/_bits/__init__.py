"""Sets of cards as bits, and a random generator in one word."""
