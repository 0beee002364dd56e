"""The chest network: one trunk that learns every finding, the anatomy and the view together."""
