"""A simulation in words and figures."""
