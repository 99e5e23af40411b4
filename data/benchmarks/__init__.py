"""Public benchmarks, one file each."""

from tocad.data.benchmarks import cute, harder

PROSE = "prose"
"""Passages to encipher, which come with the package."""
NAMES = (*cute.NAMES, *harder.SETS, PROSE)
