"""The consolidation recipes."""
