"""Models made of decision trees."""
