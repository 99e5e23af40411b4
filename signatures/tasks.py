"""Each task's wording and worked examples. Its true answer is in `data/tasks.py`."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

NOTHING = '""'  # DSPy refuses an empty reply, so emptiness has a written form


class Solved(NamedTuple):
    """A demo of the whole task."""

    word: str
    target: str
    new: str
    answer: str


class Edited(NamedTuple):
    """A demo of stage 2: spaced letters, and what each becomes, between commas."""

    letters: str
    target: str
    new: str
    results: str


@dataclass(frozen=True)
class Wording:
    question: str
    """The whole task, for the baselines."""
    rule: str
    """The task for one letter at a time, for stage 2."""
    solved: tuple[Solved, ...]
    edited: tuple[Edited, ...]
    finish: Literal["join", "count"] = "join"
    """What stage 3 does with the edited letters."""

    @property
    def needs_new(self) -> bool:
        return "{new}" in self.rule


# The solved examples of the first three tasks are the paper's.
WORDINGS = {
    "deletion": Wording(
        question='Delete every "{target}" in "{word}".',
        rule="Delete every {target}",
        solved=(
            Solved("alphabet", "a", "", "lphbet"),
            Solved("hello", "l", "", "heo"),
            Solved("zebra", "z", "", "ebra"),
            Solved("tongue", "u", "", "tonge"),
        ),
        edited=(
            Edited("p e p p e r", "p", "", ",e,,,e,r"),
            Edited("w a l r u s", "r", "", "w,a,l,,u,s"),
            Edited("O t t o", "o", "", "O,t,t,"),
            Edited("k i w i", "m", "", "k,i,w,i"),
        ),
    ),
    "insertion": Wording(
        question='Add "{new}" after every "{target}" in "{word}".',
        rule="Add {new} after every {target}",
        solved=(
            Solved("alphabet", "a", "e", "aelphaebet"),
            Solved("hello", "l", "l", "hellllo"),
            Solved("zebra", "z", "t", "ztebra"),
            Solved("tongue", "u", "f", "tongufe"),
        ),
        edited=(
            Edited("p e p p e r", "p", "a", "p a,e,p a,p a,e,r"),
            Edited("w a l r u s", "r", "l", "w,a,l,r l,u,s"),
            Edited("O t t o", "o", "o", "O,t,t,o o"),
            Edited("k i w i", "m", "x", "k,i,w,i"),
        ),
    ),
    "substitution": Wording(
        question='Replace every "{target}" with "{new}" in "{word}".',
        rule="Replace every {target} with {new}",
        solved=(
            Solved("alphabet", "a", "b", "blphbbet"),
            Solved("hello", "h", "e", "eello"),
            Solved("zebra", "z", "a", "aebra"),
            Solved("tongue", "u", "e", "tongee"),
        ),
        edited=(
            Edited("p e p p e r", "p", "a", "a,e,a,a,e,r"),
            Edited("w a l r u s", "r", "l", "w,a,l,l,u,s"),
            Edited("O t t o", "o", "k", "O,t,t,k"),
            Edited("k i w i", "m", "x", "k,i,w,i"),
        ),
    ),
    "swap": Wording(
        question='Swap "{target}" and "{new}" everywhere in "{word}".',
        rule="Replace every {target} with {new} and every {new} with {target}",
        solved=(
            Solved("alphabet", "a", "b", "blphbaet"),
            Solved("hello", "h", "l", "lehho"),
            Solved("zebra", "z", "a", "aebrz"),
            Solved("tongue", "u", "e", "tongeu"),
        ),
        edited=(
            Edited("p e p p e r", "p", "r", "r,e,r,r,e,p"),
            Edited("w a l r u s", "u", "a", "w,u,l,r,a,s"),
            Edited("O t t o", "o", "t", "O,o,o,t"),
            Edited("k i w i", "w", "k", "w,i,k,i"),
        ),
    ),
    "count": Wording(
        question='Count every "{target}" in "{word}". Answer in digits.',
        rule="Keep every {target} and delete all other letters",
        solved=(
            Solved("alphabet", "a", "", "2"),
            Solved("hello", "l", "", "2"),
            Solved("zebra", "z", "", "1"),
            Solved("tongue", "u", "", "1"),
        ),
        edited=(
            Edited("p e p p e r", "p", "", "p,,p,p,,"),
            Edited("w a l r u s", "r", "", ",,,r,,"),
            Edited("O t t o", "o", "", ",,,o"),
            Edited("k i w i", "m", "", ",,,"),
        ),
        finish="count",
    ),
}
