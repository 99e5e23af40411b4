"""From a model name to a DSPy LM."""
