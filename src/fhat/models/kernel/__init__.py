"""Kernel ridge: the space that it measures distances in, its landmarks, and its probabilities."""
