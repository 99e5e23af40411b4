"""The words that built-in demos ask about. No generated split has one, and neither has CUTE."""

from collections.abc import Iterator
from functools import cache

import regex

from tocad.signatures.demos import all_demos
from tocad.signatures.more_rules import MORE_RULES
from tocad.signatures.tasks import BUILT_IN_TASKS, RULES, WORDINGS

# A sentence's demos are about the sentence, which no data has.
_ABOUT_SENTENCES = ("split_sentence", "edit_words", "join_words", "list_words", "one_line", "turn", "number")


@cache
def demo_words() -> frozenset[str]:
    return frozenset(word.lower() for word in _words())


def _words() -> Iterator[str]:
    yield from (example.word for rule in (*RULES, *MORE_RULES) for example in rule.examples)
    yield from (demo.get("word", "") for task in BUILT_IN_TASKS for demo in WORDINGS[task].solved)
    for step, demos in all_demos().items():
        for demo in demos if step not in _ABOUT_SENTENCES else ():
            yield from ("".join(demo.get(name, "").split()) for name in ("letters", "items"))
            for name in ("spellings", "words"):
                yield from (one.replace(" ", "") for one in regex.findall(r"[:,] ([\w ]+)", demo.get(name, "")))
            yield from regex.findall(r"text: (\S+)\n", demo.get("plan", ""))
