"""Posing a problem on partitions: count what the columns hold, decide once, then load each one alike."""
