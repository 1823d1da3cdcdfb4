"""From results to pages, files and terminal text."""
