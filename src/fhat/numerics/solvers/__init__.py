"""Solvers, and the objectives that they minimise."""
