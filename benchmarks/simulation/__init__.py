"""Measures the intervals and tests on simulated data whose truth is known."""
