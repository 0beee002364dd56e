"""The models in use, their thresholds, and what they said."""
