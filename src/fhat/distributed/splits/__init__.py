"""Folds over partitions."""
