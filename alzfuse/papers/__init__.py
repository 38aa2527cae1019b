"""The two papers' selection scores and published figures."""
