"""Files and frames, cut into partitions that each worker can read by itself."""
