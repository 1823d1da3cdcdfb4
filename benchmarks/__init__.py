"""Measurements of the product that are too slow for the tests."""
