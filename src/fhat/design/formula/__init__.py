"""R's model formulas: from their text to the columns that they stand for."""
