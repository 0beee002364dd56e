"""How well a model does: statistics, cohorts, tuning, and what it trained on."""
