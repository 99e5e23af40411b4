"""Statistics, and why rows fail."""
