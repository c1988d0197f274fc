"""Classifiers that describe each class, and then apply Bayes' rule."""
