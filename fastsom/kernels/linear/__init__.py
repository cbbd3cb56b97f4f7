"""A small matrix product, and principal axes on top of it."""
