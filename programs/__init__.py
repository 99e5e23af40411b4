"""The DSPy modules. They never import `data`, `evals` or torch, so they cannot reach a true answer."""
