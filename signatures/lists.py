"""What the model is asked about a list that stage 1 has given it, in tasks that are no edit."""

import dspy

from tocad.signatures.other_tasks import OTHER_WORDINGS
from tocad.signatures.sentences import SPLIT


class FindSignature(dspy.Signature):
    """Go through the items. Write a line for each: the item, a colon, and whether it is the one to find.
    End with a line that says whether it was found."""

    sought: str = dspy.InputField()
    items: str = dspy.InputField()
    lines: str = dspy.OutputField()


class ReverseSignature(dspy.Signature):
    """Take the letters one at a time, and put each in front of those before it.
    Write one line per letter: the letter, a colon, and the list so far."""

    letters: str = dspy.InputField()
    lines: str = dspy.OutputField()


class NearerSignature(dspy.Signature):
    """You get the letters of a word and of two options. For each option, write the letters that it has in common with
    the word, in order. Then name the option that has more in common and fewer others. Meaning does not count."""

    spellings: str = dspy.InputField()
    lines: str = dspy.OutputField()


SOUGHT = 'Find "{}"'
SPELLINGS = "Word: {}\nOption {first}: {}\nOption {second}: {}"


def _find_demo(task: str, sought: str, items: str) -> dict[str, str]:
    lines = [f"{item}: {'yes' if item == sought else 'no'}" for item in items.split()]
    found = f"Found: {'Yes' if sought in items.split() else 'No'}"
    return {"task": task, "sought": SOUGHT.format(sought), "items": items, "lines": "\n".join([*lines, found])}


_WORDS_OF = {demo["sentence"]: demo["words"] for demo in SPLIT}
FIND = [
    *(
        _find_demo("contains_char", one["target"], " ".join(one["word"]))
        for one in OTHER_WORDINGS["contains_char"].solved
    ),
    *(
        _find_demo("contains_word", one["item"], _WORDS_OF[one["sentence"]])
        for one in OTHER_WORDINGS["contains_word"].solved
    ),
]
REVERSE = [
    {
        "letters": " ".join(word),
        "lines": "\n".join(f"{letter}: {' '.join(word[place::-1])}" for place, letter in enumerate(word)),
    }
    for word in ("walrus", "sevle", "Otto", "blizzard")
]
_IN_COMMON = [("w a r u s", "s"), ("e", "e l l o"), ("a", "e b r a"), ("t o n g", "o u")]
NEARER = [
    {
        "spellings": SPELLINGS.format(*(" ".join(one[name]) for name in ("word", "first", "second")), **one),
        "lines": "{first}: {}\n{second}: {}\nAnswer: {answer}".format(*in_common, **one),
    }
    for one, in_common in zip(OTHER_WORDINGS["orth"].solved, _IN_COMMON, strict=True)
]
