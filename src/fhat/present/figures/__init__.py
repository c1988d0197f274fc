"""What figures are built from, in Altair, and how they become pictures.

A chart reads only named datasets with fixed field names. Users' names and levels are values in those
datasets, or titles, so Vega never parses them.
"""
