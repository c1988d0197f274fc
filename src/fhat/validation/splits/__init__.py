"""Which rows a model trains on, and which it is scored on."""
