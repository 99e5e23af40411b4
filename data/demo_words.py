"""The words that built-in demos ask about. No generated split has one, and neither has CUTE."""

from collections.abc import Iterator
from functools import cache

import regex

from tocad.signatures.demos import written_demos
from tocad.signatures.more_rules import MORE_RULES
from tocad.signatures.tasks import BUILT_IN_TASKS, KNOWN_TASKS, RULES
from tocad.text import script_of

# A sentence's demos are about the sentence, which no data has.
_ABOUT_SENTENCES = ("one_line", "turn", "number")


@cache
def demo_words() -> frozenset[str]:
    return frozenset(word.lower() for word in _words())


def _words() -> Iterator[str]:
    examples = (example for rule in (*RULES, *MORE_RULES) for example in rule.examples)
    yield from (example.word for example in examples if not script_of(example.word))  # the others are `edits`
    solved = (demo for task in BUILT_IN_TASKS for demo in KNOWN_TASKS[task].solved)
    yield from (demo.get(name, "") for demo in solved for name in ("word", "first", "second"))
    for step, demos in written_demos().items():
        for demo in demos if step not in _ABOUT_SENTENCES else ():
            yield from ("".join(demo.get(name, "").split()) for name in ("letters", "items"))
            yield from regex.findall(r"(\w+) \w \w", demo.get("edits", ""))
            yield from regex.findall(r"[:,] (\w+)", demo.get("words", ""))
            yield from regex.findall(r'= "(\S\S+)"\n', demo.get("plan", ""))
