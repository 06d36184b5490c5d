"""A table that is written while it is read."""
