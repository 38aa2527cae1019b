"""Alignment of a T1 to the template, and of a PET to its T1."""
