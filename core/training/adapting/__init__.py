"""Adapting a finding, or learning a new one, with a small head on the frozen chest network."""
