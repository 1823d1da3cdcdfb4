"""The archive: the only layer that speaks SQL. Its entry point is `reporter.store.store.Store`."""
