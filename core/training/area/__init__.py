"""The scan area network's recipe."""
