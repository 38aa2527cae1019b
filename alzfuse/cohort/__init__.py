"""From a download to a table of visits, and from that to folds."""
