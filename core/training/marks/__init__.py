"""Trains the network that finds drawn lines, dots, calipers and text."""
