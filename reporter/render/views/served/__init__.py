"""The views that only the server shows."""
