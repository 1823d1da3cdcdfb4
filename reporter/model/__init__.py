"""The plain types that every layer shares. Those that describe a run import neither NumPy nor Arrow."""
