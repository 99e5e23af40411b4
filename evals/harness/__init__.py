"""From programs, data and models to a run folder and its summary."""
