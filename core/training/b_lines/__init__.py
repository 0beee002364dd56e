"""The B-line recipes."""
