"""Prediction tables, metrics, intervals, tests and subgroups."""
