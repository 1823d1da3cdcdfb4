"""Lists of runs, and the reports about correcting their labels."""
