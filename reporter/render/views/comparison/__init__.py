"""The reports about a pair of runs: a comparison, and the gate's check."""
