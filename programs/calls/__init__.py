"""How one model call is made and read."""
