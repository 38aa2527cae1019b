"""The atlas, tissue classes and the T1's preprocessing."""
