"""`Task`: a question in words, and the plan that answers it."""

import re
from collections.abc import Iterable, Mapping
from keyword import iskeyword
from string import Formatter
from typing import Any, Literal, Self

from tocad.errors import ToCADError
from tocad.plans.parse import Plan, parse

Kind = Literal["word", "text", "number", "verdict", "choice"]
"""What an answer is: one string without spaces, any text, a number, Yes or No, or one of the question's options."""

VERDICTS = {"yes": "Yes", "true": "Yes", "no": "No", "false": "No"}
KNOWN_TASKS: dict[str, "Task"] = {}
"""Every task by name. Each adds itself as it is made."""
TAKEN_NAMES = {"all"}
"""Those of the built-in tasks join them, once these are all defined."""
_SUBJECTS = ("word", "sentence", "text", "spelling", "question")
# A stored row has its inputs beside these fields.
_NO_INPUTS = {"task", "answer", "label", "expected", "program", "model", "id", "index", "repeat", "status", "correct"}
_NO_INPUTS |= {"verified", "error", "stages", "calls", "ledger", "plan", "inputs", "becomes", "key", "self"}


class Task(str):
    """A task is text only, so no program can reach its true answers. It is also its own name.

    `Task("palindrome", question='Is "{word}" a palindrome?', plan="word == word[::-1]")`

    Args:
        name: In lower case. Rows and results call the task so, and a later plan can call it by this name.
        question: The whole task, with a placeholder for each input. The baselines are asked this.
        plan: A Python expression over those inputs. The model takes its steps, and the truths follow from it.
            Without one, every program asks the question directly, and the data must give the answers.
        solved: Demos for the baselines, each with the inputs and `answer`.
    """

    plan: Plan | None

    def __new__(cls, name: str, **_parts: Any) -> Self:
        return super().__new__(cls, name)

    def __init__(
        self, name: str, *, question: str, plan: str | None = None, solved: Iterable[Mapping[str, str]] = ()
    ) -> None:
        try:
            self._describe(name, question, solved)
            if plan and self.inputs == ["question"]:
                raise ValueError("an input cannot be called 'question'")
            plans = {known: task.plan for known, task in KNOWN_TASKS.items() if task.plan}
            self.plan = None if plan is None else parse(plan, self.inputs, plans)
        except (ValueError, TypeError) as error:
            raise ToCADError(f"the task {name} is not well formed: {error}") from None
        KNOWN_TASKS[name] = self

    def _describe(self, name: str, question: str, solved: Iterable[Mapping[str, str]]) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_-]*", name) or name in TAKEN_NAMES:
            raise ValueError("it needs a name of its own, of small letters, digits, _ and -")
        self.question, self.solved = question, [dict(demo) for demo in solved]
        if not (named := placeholders_in(question)):
            raise ValueError("its question needs {word}, or another placeholder")
        for one in named:
            is_reserved = one in _NO_INPUTS or (one == "question" and named != [one])
            if is_reserved or iskeyword(one) or not (one.isidentifier() and one == one.lower()):
                raise ValueError(f"an input cannot be called {one!r}")
        self.inputs = sorted(named, key=lambda one: one not in _SUBJECTS)
        """What it is about comes first, and then the others as the question names them."""
        if any(not {*named, "answer"} <= demo.keys() for demo in self.solved):
            raise ValueError(f"each solved example needs {', '.join(named)} and answer")

    def subject_in(self, inputs: Mapping[str, object]) -> str:
        """The text that it is about, if the inputs have it."""
        return str(inputs.get(self.inputs[0]) or "")

    def with_subject(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """The inputs, with that text under the name that the question and the plan use."""
        return {**inputs, self.inputs[0]: self.subject_in(inputs)}

    def asked(self, inputs: Mapping[str, object]) -> str:
        """The question about these inputs."""
        return self.question.format_map(self.with_subject(inputs))

    @property
    def kind(self) -> Kind:
        """As its plan or its demos show. A free question's is not known in advance, so it is text."""
        result, answers = self.plan and self.plan.result, [demo["answer"] for demo in self.solved]
        if result == "number" or (answers and all(map(str.isdigit, answers))):
            return "number"
        if result == "verdict" or (answers and set(answers) <= set(VERDICTS.values())):
            return "verdict"
        if self in TAKEN_NAMES and "first" in self.inputs:
            return "choice"
        is_one_word = self in TAKEN_NAMES and self.inputs != ["question"] and not any(" " in one for one in answers)
        return "word" if is_one_word else "text"

    def parts(self) -> dict[str, Any]:
        """The arguments that make it again, as JSON can hold them."""
        return {"question": self.question, "plan": self.plan and self.plan.text, "solved": self.solved}

    def __deepcopy__(self, _memo: object) -> Self:
        return self

    def __getnewargs__(self) -> tuple[str]:
        return (str(self),)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        KNOWN_TASKS.setdefault(str(self), self)


def placeholders_in(text: str) -> list[str]:
    return list(dict.fromkeys(name for _, name, _, _ in Formatter().parse(text) if name is not None))
