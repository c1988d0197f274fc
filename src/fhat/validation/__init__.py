"""Splits, losses, cross-validation, selection, intervals and guards."""
