"""Neural networks and their one trainer."""
