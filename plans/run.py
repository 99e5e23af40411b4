"""Running a plan: Python follows its loops and branches, and hands every operation to a step."""

import ast
from collections.abc import Mapping, Sequence
from itertools import pairwise

from tocad.errors import ToCADError
from tocad.plans import places, texts
from tocad.plans.comparing import combined, contains, equal, found, items, less
from tocad.plans.functions import FUNCTIONS, Key
from tocad.plans.methods import METHODS
from tocad.plans.parse import SIGNS, Plan
from tocad.plans.steps import Steps
from tocad.plans.values import (
    Distinct,
    NoSuchItem,
    Run,
    Tally,
    Text,
    Unfit,
    Value,
    as_number,
    as_text,
    concatenated,
    is_true,
    text_of,
)
from tocad.text import nfc

Scope = Mapping[str, Value]


def run_plan(plan: Plan, inputs: Mapping[str, str], steps: Steps, *, any_case: bool = False, gap: str = ", ") -> str:
    """The answer as a person would write it: a text, a number, Yes or No, or a list with `gap` between its items."""
    run = Run(steps, any_case=any_case)
    return texts.whole(run, _written(_call(run, plan, {name: text_of(inputs[name]) for name in plan.inputs}), gap))


def _written(value: Value, gap: str = ", ") -> Text:
    match value:
        case Tally():
            return _written(value.pairs)
        case (Text() as item, int() as times):
            return concatenated([item, text_of(": "), _written(times)])
        case tuple():
            between = text_of(gap if all(isinstance(item, Text) for item in value) else ", ")
            return concatenated([part for item in value for part in (between, _written(item))][1:])
        case bool():
            return text_of("Yes" if value else "No")
    return value if isinstance(value, Text) else text_of(str(value))


def _call(run: Run, plan: Plan, inputs: Scope) -> Value:
    if plan.tree:
        return _Evaluator(run, plan).value_of(plan.tree, inputs)
    text, *settings = plan.inputs
    named = {name: texts.whole(run, _written(inputs[name])) for name in settings}
    if plan.result == "number":
        return run.steps.count(texts.kept_by(run, as_text(inputs[text]), plan.text, **named))
    return texts.rewritten(run, as_text(inputs[text]), plan.text, **named)


class _Evaluator:
    """`parse` has refused every form that has no case here."""

    def __init__(self, run: Run, plan: Plan) -> None:
        self._run, self._plan = run, plan

    def value_of(self, node: ast.expr, scope: Scope) -> Value:
        try:
            value = self._evaluate(node, scope)
        except Unfit as needed:
            raise ToCADError(f"the plan's `{ast.unparse(node):.80}` needs {needed}") from None
        self._run.spend_on(value)
        return value

    def _values_of(self, nodes: Sequence[ast.expr | None], scope: Scope) -> list[Value]:
        return self._run.steps.each(lambda node: self.value_of(node, scope), [node for node in nodes if node])

    def _evaluate(self, node: ast.expr, scope: Scope) -> Value:
        run = self._run
        match node:
            case ast.Constant(str(text)):
                return text_of(nfc(text))
            case ast.Constant(int(number)):
                return number if isinstance(number, bool) else as_number(number)
            case ast.Name(name):
                return scope[name]
            case ast.List(parts) | ast.Tuple(parts):
                return tuple(self._values_of(parts, scope))
            case ast.UnaryOp(sign, operand):
                value = self.value_of(operand, scope)
                return not is_true(value) if isinstance(sign, ast.Not) else -as_number(value)
            case ast.BoolOp(sign, parts):
                for part in parts:
                    if is_true(value := self.value_of(part, scope)) == isinstance(sign, ast.Or):
                        break
                return value
            case ast.IfExp(test, body, otherwise):
                return self.value_of(body if is_true(self.value_of(test, scope)) else otherwise, scope)
            case ast.BinOp(left, sign, right):
                return _operated(run, SIGNS[type(sign)], *self._values_of([left, right], scope))
            case ast.Compare(left, signs, others):
                pairs = pairwise(self._values_of([left, *others], scope))
                return all(_compared(run, sign, *pair) for sign, pair in zip(signs, pairs, strict=True))
            case ast.Subscript(ast.Dict() as table, key):
                return self._looked_up(table, key, None, scope)
            case ast.Call(ast.Attribute(ast.Dict() as table, "get"), [key, default]):
                return self._looked_up(table, key, default, scope)
            case ast.Subscript(whole, ast.Slice(start, stop, stride)):
                bounds = (as_number(self.value_of(part, scope)) if part else None for part in (start, stop, stride))
                return _sliced(run, self.value_of(whole, scope), *bounds)
            case ast.Subscript(whole, place):
                value, its_place = self._values_of([whole, place], scope)
                if isinstance(value, Tally):
                    verdicts = zip(value.pairs, found(run, its_place, value), strict=True)
                    return next((times for (_, times), is_it in verdicts if is_it), 0)
                return places.item_at(run, items(run, value), as_number(its_place))
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
                return self._looped(item, loops, scope)
            case ast.Call():
                return self._called(node, scope)
        raise AssertionError(ast.dump(node))

    def _looped(self, item: ast.expr, loops: Sequence[ast.comprehension], scope: Scope) -> tuple[Value, ...]:
        if not loops:
            return (self.value_of(item, scope),)
        loop, *inner_loops = loops

        def results_for(value: Value) -> tuple[Value, ...]:
            inner = {**scope, **self._bound(loop.target, value)}
            is_kept = all(is_true(self.value_of(condition, inner)) for condition in loop.ifs)
            return self._looped(item, inner_loops, inner) if is_kept else ()

        results = self._run.each(results_for, items(self._run, self.value_of(loop.iter, scope)))
        self._run.spend(sum(map(len, results)))
        return tuple(result for its in results for result in its)

    def _bound(self, target: ast.expr, value: Value) -> Scope:
        if isinstance(target, ast.Name):
            return {target.id: value}
        assert isinstance(target, ast.Tuple)
        if len(parts := items(self._run, value)) != len(target.elts):
            raise Unfit(f"items of {len(target.elts)} parts each")
        return {name: one for pair in zip(target.elts, parts, strict=True) for name, one in self._bound(*pair).items()}

    def _looked_up(self, table: ast.Dict, key: ast.expr, default: ast.expr | None, scope: Scope) -> Value:
        sought, *keys = self._values_of([key, *table.keys], scope)
        entries = [value for value, is_it in zip(table.values, found(self._run, sought, keys), strict=True) if is_it]
        if not (chosen := entries[-1] if entries else default):
            raise NoSuchItem(f"the table has no entry for {str(sought)!r:.40}")
        return self.value_of(chosen, scope)

    def _called(self, call: ast.Call, scope: Scope) -> Value:
        name = call.func.id if isinstance(call.func, ast.Name) else ""
        named: dict[str, Value] = {}
        key: dict[str, Key] = {}
        for keyword in call.keywords:
            if keyword.arg == "key" and name in FUNCTIONS:
                key["key"] = self._key(keyword.value, scope)
            else:
                named[str(keyword.arg)] = self.value_of(keyword.value, scope)
        if isinstance(call.func, ast.Attribute):
            return METHODS[call.func.attr](self._run, *self._values_of([call.func.value, *call.args], scope), **named)
        given = self._values_of(call.args, scope)
        if name in FUNCTIONS:
            return FUNCTIONS[name](self._run, *given, **named, **key)
        task = self._plan.tasks[name]
        return _call(self._run, task, dict(zip(task.inputs, given, strict=False)) | named)

    def _key(self, key: ast.expr, scope: Scope) -> Key:
        assert isinstance(key, ast.Lambda)
        return lambda value: self.value_of(key.body, {**scope, key.args.args[0].arg: value})


def _operated(run: Run, sign: str, first: Value, second: Value) -> Value:
    if isinstance(first, Distinct) or sign in ("&", "|"):
        return combined(run, first, sign, second)
    if sign == "*" and isinstance(first, int):
        first, second = (first, second) if isinstance(second, int) else (second, first)
    if isinstance(first, int):
        return places.calculate(run, first, sign, second)
    if sign == "*":
        times = max(0, as_number(second))
        run.spend(times * (1 + len(first.parts if isinstance(first, Text) else first)))
        return Text(first.parts * times) if isinstance(first, Text) else first * times
    if sign == "+" and isinstance(first, Text):
        return concatenated([first, second])
    if sign == "+" and isinstance(first, tuple) and isinstance(second, tuple):
        return (*first, *second)
    raise Unfit("two lists" if sign == "+" else "numbers")


def _compared(run: Run, sign: ast.cmpop, first: Value, second: Value) -> bool:
    match sign:
        case ast.Eq() | ast.NotEq():
            verdict = equal(run, first, second)
        case ast.In() | ast.NotIn():
            verdict = contains(run, second, first)
        case ast.LtE() | ast.GtE() if isinstance(first, Distinct) and isinstance(second, Distinct):
            part, whole = (first, second) if isinstance(sign, ast.LtE) else (second, first)
            return not combined(run, part, "-", whole)
        case ast.Lt() | ast.GtE():
            verdict = less(run, first, second)
        case _:
            verdict = less(run, second, first)
    return verdict != isinstance(sign, ast.NotEq | ast.NotIn | ast.GtE | ast.LtE)


def _sliced(run: Run, whole: Value, start: int | None, stop: int | None, stride: int | None) -> Value:
    stride = 1 if stride is None else stride
    if stride == 0 or (stride < 0 and (start, stop) != (None, None)):
        raise Unfit("a step above 0, or else no start and no stop")
    if stride < 0 and isinstance(whole, Text):
        whole = places.text_backwards(run, whole)
    elif stride < 0:
        whole = tuple(places.backwards(run, items(run, whole)))
    kept = places.every(run, places.between(run, items(run, whole), start, stop), abs(stride))
    return concatenated(kept) if isinstance(whole, Text) else tuple(kept)
