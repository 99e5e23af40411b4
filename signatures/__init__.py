"""All prompt text: DSPy signatures, each task's wording, and the demos."""
