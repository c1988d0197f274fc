"""Text files: their encoding, their dialect and their cells."""
