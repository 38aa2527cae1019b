"""Combinations of the branches' out-of-fold predictions."""
