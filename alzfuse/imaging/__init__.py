"""From raw scans to aligned volumes, regional features and quality control."""
