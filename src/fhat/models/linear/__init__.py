"""Models whose scores are a weighted sum of the columns."""
