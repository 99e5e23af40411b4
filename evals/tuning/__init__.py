"""DSPy's optimizers, within a budget."""
