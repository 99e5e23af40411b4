"""A reading of a request: the texts that the model copied from it, and its plan for them."""

import ast
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import regex

from tocad.errors import ToCADError
from tocad.plans.parse import Plan, parse, tree_of
from tocad.plans.run import run_plan
from tocad.plans.steps import Steps
from tocad.plans.values import NoSuchItem
from tocad.signatures.requests import CASE_MATTERS
from tocad.signatures.steps import in_python
from tocad.signatures.task import VERDICTS
from tocad.text import is_a_list, is_letter, nfc

_FENCE = regex.compile(r"\A```\w*+\n|\n```\Z")
_COMMENT = regex.compile(r"#.*+\n\s*+")
_TEXT = regex.compile(r"""(?P<name>[a-z_]\w*+) = (?P<quote>["'])(?P<text>(?s:.)*?)(?P=quote) *+\n\s*+""")
_CASE = regex.compile(r"case_matters = (True|False) *+\n\s*+")
_CODE_TABLE = regex.compile(r"\b(?:ascii|unicode|code ?points?)\b", regex.IGNORECASE)
_EDGE = r"(?:(?<![\p{LC}\d])|(?![\p{LC}\d]))"  # a script without case may have no spaces either
_WORDS_TO_A_SLIP = 8  # a copy may drop or add one word in so many
_RECASING = ("upper", "lower", "swapcase", "capitalize", "title")


@dataclass(frozen=True, eq=False)
class Reading:
    texts: dict[str, str]
    plan: Plan
    case_matters: bool

    def minding_case(self, case_matters: bool) -> "Reading":
        return replace(self, case_matters=self.case_matters or case_matters)

    def lines(self) -> list[str]:
        texts = (f"{name} = {in_python(text)}" for name, text in self.texts.items())
        return [*texts, *[CASE_MATTERS] * self.case_matters, self.plan.text]

    def answer(self, steps: Steps) -> str:
        any_case = not (self.case_matters or _compares_cases(self.plan))
        answer = run_plan(self.plan, self.texts, steps, any_case=any_case, gap=self._gap())
        if not answer and self.plan.result == "list":
            raise NoSuchItem("the list is empty")
        return answer

    def _gap(self) -> str:
        """A list is written as the request's own was. The words of a sentence get spaces, and all else commas."""
        text = next(iter(self.texts.values()))
        if own := regex.fullmatch(r"[^,;\n]++(, ?|; ?|\n)(?:[^,;\n]++\1)*+[^,;\n]++", text):
            is_split_there = regex.search(rf"""split\(["']{regex.escape(in_python(own[1])[1:-1])}""", self.plan.text)
            if is_split_there or " " not in text.replace(own[1], ""):
                return str(own[1])
        return " " if " " in text else ", "

    def meaning(self) -> str:
        """The same for two readings that differ only in their names and layout."""
        names = {name: in_python(text) for name, text in self.texts.items()}

        def shape_of(part: object) -> object:
            if isinstance(part, ast.Call) and isinstance(part.func, ast.Name):
                return [part.func.id, shape_of(part.args), shape_of(part.keywords)]
            if isinstance(part, ast.Name | ast.arg):
                return names.setdefault(part.id if isinstance(part, ast.Name) else part.arg, str(len(names)))
            if isinstance(part, ast.AST):
                kind = "ListComp" if isinstance(part, ast.GeneratorExp) else type(part).__name__
                return [kind, *(shape_of(value) for name, value in ast.iter_fields(part) if name != "ctx")]
            return list(map(shape_of, part)) if isinstance(part, list) else part

        return repr([self.case_matters, shape_of(self.plan.tree)])


def outline_of(expression: str) -> list[str]:
    """The same for two plans that differ only in their texts and numbers."""
    parts = ast.walk(tree_of(expression))
    return [getattr(part, "attr", None) or getattr(part, "id", None) or type(part).__name__ for part in parts]


def reading_of(reply: str, request: str, tasks: Mapping[str, Plan], copy_again: Callable[[], str] = str) -> Reading:
    """Raises `ToCADError` with what the model is to mend. `tasks` are those that the plan may call.

    A model may write a good plan, and yet tidy its text or leave it out. Then `copy_again` asks it for the text alone.
    """
    rest, texts, case_matters = _FENCE.sub("", nfc(reply).strip()), {}, False
    while line := _TEXT.match(rest) or _CASE.match(rest) or _COMMENT.match(rest):
        if line.re is _TEXT:
            texts[line["name"]] = line["text"]
        case_matters = case_matters or line[0].startswith(CASE_MATTERS)
        rest = rest[line.end() :]
    if not texts and regex.search(r"\btext\b", rest):
        texts = {"text": ""}
    if not texts:
        raise ToCADError('the plan must begin with text = "..."')
    texts = {name: _copied(text, request, copy_again if len(texts) == 1 else str) for name, text in texts.items()}
    plan = parse(rest, list(texts), tasks)
    assert plan.tree
    if isinstance(plan.tree, ast.Name) or not any(getattr(node, "id", "") in texts for node in ast.walk(plan.tree)):
        raise ToCADError("the plan must work the answer out from the text")
    for literal in _literals_in(plan.tree):
        if regex.search(r"[\p{L}\d]", literal) and not standing_alone(literal, any_case=True).search(request):
            raise ToCADError(f"the plan may only use texts that the request has, and not {in_python(literal):.80}")
    for name in (name for name, text in texts.items() if is_a_list(text) and text.count(",") > 1):
        if regex.search(rf"""\b(?:{name}\.split\((?:["'][ ,]["'])?\)|(?:sorted|min|max)\({name}[,)])""", plan.text):
            raise ToCADError(f'the {name} is a list, whose entries are {name}.split(", ")')
    return Reading(texts, plan, case_matters or _names_a_code_table(request, texts))


def _names_a_code_table(request: str, texts: Mapping[str, str]) -> bool:
    """Outside its texts. A reading forgets that case then matters, and asked apart, a model says it always does."""
    return len(_CODE_TABLE.findall(request)) > sum(len(_CODE_TABLE.findall(text)) for text in texts.values())


def standing_alone(text: str, *, any_case: bool = False) -> regex.Pattern:
    """Finds it where it is no part of a longer word. With `any_case`, `Rs` and `vowels` count for `r` and `vowel`."""
    plural, flags = ("s?", regex.IGNORECASE) if any_case else ("", 0)
    return regex.compile(f"{_EDGE}{regex.escape(text)}{plural}{_EDGE}", flags)


def _copied(written: str, request: str, copy_again: Callable[[], str]) -> str:
    def copies() -> Iterator[str]:
        """A model may write a quote, a backslash or a line break as it stands, or as Python does."""
        yield written
        with suppress(ValueError):
            yield json.loads('"{}"'.format(written.replace("\\'", "'")), strict=False)
        # A copy with other words is another text, for which the plan was not written.
        words, again = len(written.split()), nfc(copy_again())
        is_only_recased = standing_alone(written.casefold()).search(request.casefold())
        slips = 0 if is_only_recased else words // _WORDS_TO_A_SLIP
        if not written or abs(len(again.split()) - words) <= slips:
            yield again

    for text in copies():
        if text and standing_alone(text).search(request):
            return text
    raise ToCADError("the text must be copied just as it stands in the request, with nothing done to it")


def _literals_in(node: ast.AST) -> Iterator[str]:
    """Those that could hold an answer. A table of single characters cannot, nor can Yes and No as two branches."""
    match node:
        case ast.Constant(str(text)):
            yield text
        case ast.Dict(keys) if all(isinstance(key, ast.Constant) and is_letter(str(key.value)) for key in keys):
            pass
        case ast.Call(ast.Name("ord"), [ast.Constant()]):
            pass
        case ast.IfExp(test, ast.Constant(str(yes)), ast.Constant(str(no))) if {yes, no} <= set(VERDICTS.values()):
            yield from _literals_in(test)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _literals_in(child)


def _compares_cases(plan: Plan) -> bool:
    """As `text == text.upper()` does, which would always hold if case were ignored."""
    comparisons = (node for node in ast.walk(plan.tree or ast.Pass()) if isinstance(node, ast.Compare))
    sides = (side for node in comparisons for side in (node.left, *node.comparators))
    return any(isinstance(side, ast.Call) and getattr(side.func, "attr", "") in _RECASING for side in sides)
