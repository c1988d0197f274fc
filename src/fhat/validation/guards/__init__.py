"""Checks for what makes a cross-validated error too good."""
