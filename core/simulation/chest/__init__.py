"""A chest in centimetres and what a probe hears of it, for both teaching and training."""
