"""Models that are made from other libraries' objects: scikit-learn's and torch's."""
