"""Intervals and tests: arrays in, numbers out. SciPy is imported where it is used, to keep start-up fast."""
