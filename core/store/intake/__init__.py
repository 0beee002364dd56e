"""Clips, and the ways by which they come and go."""
