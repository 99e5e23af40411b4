"""Our rules that name a letter. The solved examples of the first three are the paper's."""

from collections.abc import Callable, Mapping

from tocad.signatures.demos import demos_of
from tocad.signatures.forms import OWN_CASE
from tocad.signatures.rule import Example, Rule

# For each form: a word, a target and a new letter. Some targets are absent on purpose.
_EDITS = {
    None: "pepper p a, walrus r l, Otto o k, kiwi m x",
    OWN_CASE: "PepErP7 P x, wAl-a22 a K, M # j, Ot+T9 + b, Ki.kI5 5 ?, zEbe E 4",
    **{demo["form"]: demo["edits"] for demo in demos_of("edits")},
}
_PAPERS_WORDS = ("alphabet", "hello", "zebra", "tongue")


def _examples(becomes: Callable[[str, str], Mapping[str, str]], usual: str = _EDITS[None]) -> list[Example]:
    """`becomes` is given the target and the new letter."""
    examples = []
    for form, edits in (_EDITS | {None: usual}).items():
        for word, target, new in map(str.split, edits.split(", ")):
            changed = {old: result for old, result in becomes(target, new).items() if old in word}
            examples.append(Example(word, changed, target, new, form))
    return examples


def _solved(*demos: str) -> list[dict[str, str]]:
    """Each has the target, any new letter, and the answer."""
    return [
        {"word": word, **dict(zip(("target", "new"), letters, strict=False)), "answer": answer}
        for word, (*letters, answer) in zip(_PAPERS_WORDS, map(str.split, demos), strict=True)
    ]


DELETION = Rule(
    "deletion",
    question='Delete every "{target}" in "{word}".',
    rule="Delete every {target}",
    picks=["target"],
    examples=_examples(lambda target, new: {target: ""}),
    solved=_solved("a lphbet", "l heo", "z ebra", "u tonge"),
)
INSERTION = Rule(
    "insertion",
    question='Add "{new}" after every "{target}" in "{word}".',
    rule="Add {new} after every {target}",
    picks=["target"],
    examples=_examples(lambda target, new: {target: target + new}, "pepper p a, walrus r l, Otto o o, kiwi m x"),
    solved=_solved("a e aelphaebet", "l l hellllo", "z t ztebra", "u f tongufe"),
)
SUBSTITUTION = Rule(
    "substitution",
    question='Replace every "{target}" with "{new}" in "{word}".',
    rule="Replace every {target} with {new}",
    picks=["target"],
    examples=_examples(lambda target, new: {target: new}),
    solved=_solved("a b blphbbet", "h e eello", "z a aebra", "u e tongee"),
)
SWAP = Rule(
    "swap",
    question='Swap "{target}" and "{new}" everywhere in "{word}".',
    rule="Replace every {target} with {new} and every {new} with {target}",
    picks=["target", "new"],
    examples=_examples(lambda target, new: {target: new, new: target}, "pepper p r, walrus u a, Otto o t, kiwi w k"),
    solved=_solved("a b blphbaet", "h l lehho", "z a aebrz", "u e tongeu"),
)
COUNT = Rule(
    "count",
    question='Count every "{target}" in "{word}". Answer in digits.',
    rule="Keep every {target} and delete all other letters",
    picks=["target"],
    counts=True,
    examples=_examples(lambda target, new: {target: target}),
    solved=_solved("a 2", "l 2", "z 1", "u 1"),
)
