"""The lesson notebooks."""
