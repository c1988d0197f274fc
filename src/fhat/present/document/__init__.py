"""Text, tables and figures as data, and how a terminal or a page lays them out."""
