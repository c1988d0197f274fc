"""What a chosen model's predictions for unseen rows show: how far it misses, and what its mistakes cost."""
