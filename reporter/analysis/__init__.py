"""From samples to results. It emits numbers and codes, never sentences."""
