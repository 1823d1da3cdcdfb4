"""The plain types that every layer shares. Only `samples` and `fingerprint` import NumPy."""
