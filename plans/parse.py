"""From a plan's text to its syntax tree. Whatever is not in the language is refused, by name."""

import ast
import inspect
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tocad.errors import ToCADError
from tocad.plans.functions import FUNCTIONS
from tocad.plans.methods import METHODS
from tocad.plans.shorthand import Longhand

MAX_SIZE = 2_000
"""In characters."""
MAX_DEPTH = 24
"""Of parts within parts, those of the tasks that it calls included."""
SIGNS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.FloorDiv: "//", ast.Mod: "%"}
SIGNS |= {ast.BitAnd: "&", ast.BitOr: "|"}
_COMPARISONS = (ast.Eq, ast.NotEq, ast.In, ast.NotIn, ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_NUMBERS = ("len", "sum", "int", "abs", "ord", "count", "find", "rfind", "index", "rindex")
_VERDICTS = ("any", "all", "startswith", "endswith", *(name for name in METHODS if name.startswith("is")))
_LISTS = (
    *("list", "set", "reversed", "sorted", "enumerate", "zip", "range", "pairwise", "Counter", "items", "values"),
    *("most_common", "split", "words", "pieces", "entries", "tokens"),
)
_PARSING = threading.Lock()  # in Python 3.11, two threads that parse at once can fail

Result = Literal["text", "number", "verdict", "list"]


@dataclass
class Plan:
    text: str
    inputs: Sequence[str]
    """In the order in which another plan gives them."""
    tree: ast.expr | None = None
    """None for a `Rule`, whose name is then the `text`."""
    result: Result = "text"
    depth: int = 1
    tasks: dict[str, "Plan"] = field(default_factory=dict)
    """Those that it calls. They were defined before it, so no plan can call itself."""


def parse(text: str, inputs: Sequence[str], tasks: Mapping[str, Plan]) -> Plan:
    if not isinstance(text, str) or not text.strip():
        raise ToCADError("a plan is a Python expression in a string, such as 'word[::-1]'")
    if len(text) > MAX_SIZE:
        raise ToCADError(f"the plan is longer than the limit of {MAX_SIZE:,} characters")
    try:
        tree = tree_of(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise ToCADError(f"the plan is not a Python expression: {getattr(error, 'msg', error)}") from None
    if _depth_of(tree) > MAX_DEPTH:
        raise ToCADError(f"the plan is nested deeper than the limit of {MAX_DEPTH} levels")
    _check(tree := Longhand().visit(tree), frozenset(inputs), tasks)
    named = {getattr(node.func, "id", "") for node in ast.walk(tree) if isinstance(node, ast.Call)}
    called = {name: tasks[name] for name in named - FUNCTIONS.keys() if name in tasks}
    if (depth := _depth_of(tree) + max((one.depth for one in called.values()), default=0)) > MAX_DEPTH:
        raise ToCADError(
            f"with the tasks that it calls, the plan is nested deeper than the limit of {MAX_DEPTH} levels"
        )
    return Plan(text, inputs, tree, _result_of(tree, called), depth, called)


def tree_of(expression: str) -> ast.expr:
    with _PARSING:
        return ast.parse(f"(\n{expression}\n)", mode="eval").body  # in brackets, it may take several lines


def _depth_of(tree: ast.expr) -> int:
    """Level by level, since a tree may be too deep for recursion. Each `for` of a comprehension is a level."""
    depth, level = 0, [(tree, 1)]
    while level:
        node, own = level.pop()
        depth, own = max(depth, own), own + len(getattr(node, "generators", ()))
        level += [(child, own + isinstance(child, ast.expr)) for child in ast.iter_child_nodes(node)]  # type: ignore[misc]
    return depth


def _check(node: ast.expr, names: frozenset[str], tasks: Mapping[str, Plan]) -> None:
    """`names` are those that have a value here."""
    parts: Sequence[ast.expr | None]
    match node:
        case ast.Constant(str() | int()):
            parts = []
        case ast.Name(name):
            if name not in names:
                raise _refused(node, f"it is none of the inputs, {', '.join(sorted(names))}")
            parts = []
        case ast.List(parts) | ast.Tuple(parts) | ast.BoolOp(values=parts):
            pass
        case ast.UnaryOp(ast.Not() | ast.USub(), operand):
            parts = [operand]
        case ast.BinOp(left, sign, right) if type(sign) in SIGNS:
            parts = [left, right]
        case ast.Compare(left, signs, others) if all(isinstance(sign, _COMPARISONS) for sign in signs):
            parts = [left, *others]
        case ast.IfExp(test, body, otherwise):
            parts = [test, body, otherwise]
        case ast.Subscript(ast.Dict(keys, values), key) if all(keys):
            parts = [*keys, *values, key]
        case ast.Call(ast.Attribute(ast.Dict(keys, values), "get"), [key, default], []) if all(keys):
            parts = [*keys, *values, key, default]
        case ast.Subscript(value, ast.Slice(start, stop, stride)):
            parts = [value, start, stop, stride]
        case ast.Subscript(value, place):
            parts = [value, place]
        case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops) if not any(loop.is_async for loop in loops):
            for loop in loops:
                _check(loop.iter, names, tasks)
                names |= _names_in(loop.target)
                for condition in loop.ifs:
                    _check(condition, names, tasks)
            parts = [item]
        case ast.Call():
            parts = _checked_call(node, names, tasks)
        case _:
            raise _refused(node, "no step does that")
    for part in filter(None, parts):
        _check(part, names, tasks)


def _checked_call(call: ast.Call, names: frozenset[str], tasks: Mapping[str, Plan]) -> list[ast.expr]:
    """The values that it is given."""
    given, named = list(call.args), {str(keyword.arg): keyword.value for keyword in call.keywords}
    match call.func:
        case ast.Attribute(value, name) if name in METHODS:
            given.insert(0, value)
            signature = inspect.signature(METHODS[name])
        case ast.Name(name) if name in FUNCTIONS:
            signature = inspect.signature(FUNCTIONS[name])
            if "key" in signature.parameters and isinstance(key := named.get("key"), ast.Lambda):
                _check(key.body, names | {key.args.args[0].arg}, tasks)
                del named["key"]
        case ast.Name(name) if name in tasks:
            inputs = ("_run", *tasks[name].inputs)
            signature = inspect.Signature(
                [inspect.Parameter(one, inspect.Parameter.POSITIONAL_OR_KEYWORD) for one in inputs]
            )
        case ast.Attribute():
            raise _refused(call.func, f"the methods are {', '.join(METHODS)}, and get(key, default) of a table")
        case _:
            raise _refused(call.func, f"the functions are {', '.join(FUNCTIONS)}, and the tasks that have a plan")
    try:
        signature.bind(None, *given, **named)
    except TypeError as error:
        raise _refused(call, str(error)) from None
    return [*given, *named.values()]


def _names_in(target: ast.expr) -> set[str]:
    if isinstance(target, ast.Tuple):
        return {name for part in target.elts for name in _names_in(part)}
    if not isinstance(target, ast.Name):
        raise _refused(target, "a loop's variable is a name")
    return {target.id}


def _result_of(node: ast.expr, tasks: Mapping[str, Plan]) -> Result:
    """As far as its form tells. It guides the reading of a baseline's reply, and the choice among a request's plans."""
    match node:
        case ast.Compare() | ast.UnaryOp(ast.Not()) | ast.Constant(bool()):
            return "verdict"
        case ast.UnaryOp() | ast.Constant(int()):
            return "number"
        case ast.List() | ast.Tuple() | ast.ListComp() | ast.GeneratorExp():
            return "list"
        case ast.BinOp(part) | ast.IfExp(body=part) | ast.BoolOp(values=[*_, part]) | ast.Subscript(part, ast.Slice()):
            return _result_of(part, tasks)
        case ast.Subscript(ast.ListComp(part)) | ast.Call(ast.Name("nth"), [ast.ListComp(part), _]):
            return _result_of(part, tasks)
        case ast.Call(ast.Name("min" | "max"), [ast.GeneratorExp(part) | ast.ListComp(part)] | [part, _, *_]):
            return _result_of(part, tasks)
        case ast.Call(ast.Name(name)) if name in tasks:
            return tasks[name].result
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            kinds: dict[Result, Sequence[str]] = {"number": _NUMBERS, "verdict": _VERDICTS, "list": _LISTS}
            return next((kind for kind, its in kinds.items() if name in its), "text")
    return "text"


def _refused(node: ast.expr, reason: str) -> ToCADError:
    return ToCADError(f"a plan cannot have `{ast.unparse(node):.80}`: {reason}")
