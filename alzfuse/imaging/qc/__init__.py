"""Quality control: measures, limits, pictures and the review page."""
