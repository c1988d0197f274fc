"""What `explore` found, in words and figures."""
