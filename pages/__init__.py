"""One script for each page, and their pieces."""
