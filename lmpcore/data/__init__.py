"""Data sets: the bundled ones, and those read from a user's table."""
