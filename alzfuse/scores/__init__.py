"""The prediction table, its metrics and the papers' selection scores."""
