"""A reader for each format of raw data."""
