"""A ranking's report."""
