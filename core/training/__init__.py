"""Training: a folder for what is shared, and one for each recipe."""
