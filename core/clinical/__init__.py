"""Findings, clip rules, readings and exams, as pure types and functions."""
