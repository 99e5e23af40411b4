"""The commands that run, score, compare and report."""
