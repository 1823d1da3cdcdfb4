"""From a file or DataFrame to Samples: each format gives a raw table, and one shared path checks it."""
