"""Charts as data. Pages draw them as SVG, and `Report.figure` with matplotlib."""
