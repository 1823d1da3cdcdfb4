"""The labels that an experiment's runs dispute, and what correcting them changed."""
