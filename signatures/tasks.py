"""Each task's wording and worked examples. Its true answer is in `data/tasks.py`."""

from dataclasses import dataclass
from string import Formatter
from typing import TYPE_CHECKING, Literal, NamedTuple

NOTHING = '""'  # DSPy refuses an empty reply, so emptiness has a written form


class Edited(NamedTuple):
    """A demo of stage 2: spaced letters, and what each becomes, between commas."""

    letters: str
    target: str
    new: str
    results: str


@dataclass(frozen=True)
class Division:
    """How ToCAD's stages do a task."""

    rule: str
    """The task for one letter at a time, for stage 2."""
    edited: tuple[Edited, ...]
    keeps_others: bool = True
    """Whether the letters that the rule does not name stay as they are. If not, they are deleted."""
    finish: Literal["join", "tally"] = "join"
    """What stage 3 does with the edited letters."""


@dataclass(frozen=True)
class Wording:
    question: str
    """The whole task, with a placeholder for each input."""
    solved: tuple[dict[str, str], ...]
    """Demos of the whole task: its inputs and `answer`."""
    division: Division | None = None

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys(name for _, name, _, _ in Formatter().parse(self.question) if name))


def _solved(word: str, target: str, new: str, answer: str) -> dict[str, str]:
    return {"word": word, "target": target, "new": new, "answer": answer}


# The solved examples of the first three tasks are the paper's.
WORDINGS = {
    "deletion": Wording(
        question='Delete every "{target}" in "{word}".',
        solved=(
            _solved("alphabet", "a", "", "lphbet"),
            _solved("hello", "l", "", "heo"),
            _solved("zebra", "z", "", "ebra"),
            _solved("tongue", "u", "", "tonge"),
        ),
        division=Division(
            rule="Delete every {target}",
            edited=(
                Edited("p e p p e r", "p", "", ",e,,,e,r"),
                Edited("w a l r u s", "r", "", "w,a,l,,u,s"),
                Edited("O t t o", "o", "", "O,t,t,"),
                Edited("k i w i", "m", "", "k,i,w,i"),
            ),
        ),
    ),
    "insertion": Wording(
        question='Add "{new}" after every "{target}" in "{word}".',
        solved=(
            _solved("alphabet", "a", "e", "aelphaebet"),
            _solved("hello", "l", "l", "hellllo"),
            _solved("zebra", "z", "t", "ztebra"),
            _solved("tongue", "u", "f", "tongufe"),
        ),
        division=Division(
            rule="Add {new} after every {target}",
            edited=(
                Edited("p e p p e r", "p", "a", "p a,e,p a,p a,e,r"),
                Edited("w a l r u s", "r", "l", "w,a,l,r l,u,s"),
                Edited("O t t o", "o", "o", "O,t,t,o o"),
                Edited("k i w i", "m", "x", "k,i,w,i"),
            ),
        ),
    ),
    "substitution": Wording(
        question='Replace every "{target}" with "{new}" in "{word}".',
        solved=(
            _solved("alphabet", "a", "b", "blphbbet"),
            _solved("hello", "h", "e", "eello"),
            _solved("zebra", "z", "a", "aebra"),
            _solved("tongue", "u", "e", "tongee"),
        ),
        division=Division(
            rule="Replace every {target} with {new}",
            edited=(
                Edited("p e p p e r", "p", "a", "a,e,a,a,e,r"),
                Edited("w a l r u s", "r", "l", "w,a,l,l,u,s"),
                Edited("O t t o", "o", "k", "O,t,t,k"),
                Edited("k i w i", "m", "x", "k,i,w,i"),
            ),
        ),
    ),
    "swap": Wording(
        question='Swap "{target}" and "{new}" everywhere in "{word}".',
        solved=(
            _solved("alphabet", "a", "b", "blphbaet"),
            _solved("hello", "h", "l", "lehho"),
            _solved("zebra", "z", "a", "aebrz"),
            _solved("tongue", "u", "e", "tongeu"),
        ),
        division=Division(
            rule="Replace every {target} with {new} and every {new} with {target}",
            edited=(
                Edited("p e p p e r", "p", "r", "r,e,r,r,e,p"),
                Edited("w a l r u s", "u", "a", "w,u,l,r,a,s"),
                Edited("O t t o", "o", "t", "O,o,o,t"),
                Edited("k i w i", "w", "k", "w,i,k,i"),
            ),
        ),
    ),
    "count": Wording(
        question='Count every "{target}" in "{word}". Answer in digits.',
        solved=(
            _solved("alphabet", "a", "", "2"),
            _solved("hello", "l", "", "2"),
            _solved("zebra", "z", "", "1"),
            _solved("tongue", "u", "", "1"),
        ),
        division=Division(
            rule="Keep every {target} and delete all other letters",
            edited=(
                Edited("p e p p e r", "p", "", "p,,p,p,,"),
                Edited("w a l r u s", "r", "", ",,,r,,"),
                Edited("O t t o", "o", "", ",,,o"),
                Edited("k i w i", "m", "", ",,,"),
            ),
            keeps_others=False,
            finish="tally",
        ),
    ),
}

if TYPE_CHECKING:
    TaskName = str
else:
    TaskName = Literal[tuple(WORDINGS)]  # so that `dspy.Tool` shows a model its choices
