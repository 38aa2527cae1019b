"""Leakage-free three-stage dementia classification from MRI, tau PET and plasma."""
