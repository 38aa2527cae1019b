"""Models of one row per person."""
