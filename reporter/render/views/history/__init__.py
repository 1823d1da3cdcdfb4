"""The reports that follow experiments over time: a history, and the digest."""
