"""Models that add up one curve for each column."""
