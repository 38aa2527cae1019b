"""The reader of BIDS datasets."""
