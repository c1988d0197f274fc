"""One fitted model in words and figures."""
