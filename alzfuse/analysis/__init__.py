"""Intervals, tests between models, subgroups and the leakage audit."""
