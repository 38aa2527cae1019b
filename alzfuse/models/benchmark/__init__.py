"""The networks of the benchmark paper."""
