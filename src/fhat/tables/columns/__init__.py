"""What each column's cells mean."""
