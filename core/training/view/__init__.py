"""The view check's recipe."""
