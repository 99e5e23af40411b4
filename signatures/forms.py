"""The forms in which a question can be put. Each has demos of its own."""

NOTHING = '""'  # DSPy refuses an empty reply, so emptiness has a written form

TWO_CASES = "two cases"
"""`HELLO = hello`"""
ALTERNATING = "alternating case"
"""`h E l L o`"""
OWN_CASE = "own case"
"""`Re-mArK78`, whose capitals would be lost in any other case."""
OWN_AND_OTHER_CASE = "own and other case"
"""`RE-MARK78 = Re-mArK78`"""


def in_cyrillic(form: str | None) -> str:
    return f"{form}, in Cyrillic" if form else "in Cyrillic"
