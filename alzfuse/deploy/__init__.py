"""A study's model as one folder, and its predictions for new people."""
