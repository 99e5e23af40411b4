"""The steps of a plan, as a model takes them. Each file has one kind of step, with its routes and its check."""
