"""Each task's wording and worked examples. Its true answer is in `data/tasks.py`."""

from typing import TYPE_CHECKING, Literal

from tocad.signatures.other_tasks import OTHER_WORDINGS
from tocad.signatures.wording import Division, Edited, Wording

NOTHING = '""'  # DSPy refuses an empty reply, so emptiness has a written form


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
LETTER_TASKS = tuple(WORDINGS)
"""Those that ToCAD's three stages do as they stand."""
WORDINGS |= OTHER_WORDINGS

if TYPE_CHECKING:
    TaskName = str
else:
    TaskName = Literal[LETTER_TASKS]  # so that `dspy.Tool` shows a model its choices
