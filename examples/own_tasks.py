"""Tasks of your own, each a question and a plan. Usage: python examples/own_tasks.py [MODEL]

Or: tocad edit level --task examples/own_tasks.py:PALINDROME --explain
"""

import sys

import dspy

import tocad

PALINDROME = tocad.Task(
    "palindrome",
    question='Is "{word}" a palindrome? Answer Yes or No.',
    plan="word == word[::-1]",
)
REVERSE_COMPLEMENT = tocad.Task(
    "reverse_complement",
    question='Write the reverse complement of the DNA strand "{strand}".',
    plan='"".join({"A": "T", "T": "A", "C": "G", "G": "C"}[base] for base in strand[::-1])',
)
CODES = ".- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- -. --- .--. --.- .-. ... - ..- ...- .-- -..- -.-- --.."
MORSE = tocad.Task(
    "morse",
    question='Write "{word}" in Morse code, with a space between the letters.',
    plan=f'" ".join({dict(zip("abcdefghijklmnopqrstuvwxyz", CODES.split(), strict=True))}[c] for c in word)',
)

if __name__ == "__main__":
    dspy.configure(lm=tocad.load_lm(*sys.argv[1:]))
    program = tocad.ToCADPlus()
    for result in (
        program(task=PALINDROME, word="level"),
        program(task=REVERSE_COMPLEMENT, strand="GATTC"),
        program(task=MORSE, word="sos"),
    ):
        print(result.answer, result.verified)
