"""The analyses of the paper's Section 3: why models fail at character edits."""
