"""Lessons and the quiz: what to show a learner, and how they did."""
