"""Whole processes, timed in turn against what a user would run instead."""
