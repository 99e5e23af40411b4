"""ToCAD+'s stages, one to a file. Each is a row of the table in docs/method.md: its routes, and its check."""
