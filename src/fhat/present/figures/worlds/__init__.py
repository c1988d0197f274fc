"""Figures of simulated worlds, where the truth is known."""
