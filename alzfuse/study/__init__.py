"""A study's folder: its params, its pin, its results and its upgrades."""
