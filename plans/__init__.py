"""The language of plans: Python expressions that we parse, never `eval`, and take one step at a time."""
