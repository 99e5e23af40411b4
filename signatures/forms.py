"""The forms in which a question can be put. Each has demos of its own."""

NOTHING = '""'  # DSPy refuses an empty reply, so emptiness has a written form
BECOMES = " becomes "  # between an item and its results

TWO_CASES = "two cases"
"""`HELLO = hello`"""
ALTERNATING = "alternating case"
"""`h E l L o`"""
PAIRS = "in pairs"
"""`H e`, `L l` and `O`, a line each. The model joins each pair, and then has only to copy the tokens that it wrote."""
LINES = "a line each"
"""For a script without case. After a space, many of its letters would be other tokens than they are in a word."""
OWN_CASE = "own case"
"""`getRow7`, whose capitals would be lost in any other case."""
PARTS = "parts"
"""`get`, `_` and `id`, a line each. A part on its own line has the tokens that the whole needs."""
PARTS_IN_A_LIST = "parts in a list"
"""`"".join(["get", "_", "id"])`, as in Python."""
PICKED = "picked letter"
"""One letter, which the model has found to be the target."""
ANY_LETTER = "any letter"
"""One letter, which the rule may leave alone."""
KINDS = "kinds"
"""`"a".islower()`"""
SYLLABLES = "syllables"
"""`wal`, `rus`"""
SUMS = "sums"
"""`3 + 2`"""
TEXTS = "texts"
"""`"two" + "  " + "trees"`"""
TOKENS = "tokens"
"""`Hi , Al`: words, and punctuation marks that stand apart from them."""
WORDS = "words"
"""Words in the place of letters or parts."""
COMMAS = "commas"
"""`kiwi, walrus, ice`: a list whose commas belong to no word."""
IN_PYTHON = "in Python"
"""The same question as a Python expression."""


def in_script(form: str | None, script: str) -> str:
    return f"{form}, in {script}" if form else f"in {script}"


IN_CYRILLIC = in_script(None, "Cyrillic")
"""The one other script in which rules have examples."""
