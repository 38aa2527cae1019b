"""Input errors, settings, atomic files, the content cache and the worker pool."""
