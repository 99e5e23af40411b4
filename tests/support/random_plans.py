"""Seeded random plans over the inputs `a` and `b`, all of them ordinary Python."""

from collections import Counter
from itertools import pairwise

FORMS = {
    "text": [
        *("{text} + {text}", "{text}[::-1]", "{text}[{place}]", "{text}[{place}:]", "{text}[:{place}]", "{text}[::2]"),
        *("{text}[{place}:{place}]", "{text}[::-2]", "{text}.upper()", "{text}.lower()", "{text}.swapcase()"),
        *("{text}.replace({text}, {text})", "{gap}.join({list})", "{gap}.join({text})", "{list}[{place}]"),
        *("{text} if {verdict} else {text}", "{text} * 2", "str({number})", "min({list})", "max({list}, key=len)"),
        *('{{"a": "x", "b": "yy"}}.get({text}, {text})', "{text} or {text}", "max({text}, {text})"),
        *("{text}.strip()", "{text}.strip({text})", "{text}.capitalize()", "{text}.replace({text}, {text}, {place})"),
        *("chr(ord(b[0]) + 1)", "next((x for x in {list}), {text})", "max({list}, key={text}.count)"),
    ],
    "list": [
        *("{text}.split()", "{text}.split({gap})", "list({text})", "{list}[::-1]", "{list} + {list}", "sorted({list})"),
        *("sorted(set({list}))", "sorted({list}, key=len, reverse=True)", "list(reversed({list}))", "{list}[{place}:]"),
        *("[x + {text} for x in {list}]", "[x for x in {text} if x != {text}]", "[x for x in {list} if x.isalpha()]"),
        *("[x for n, x in enumerate({list}, 1) if n % 2]", "[x + y for x, y in zip({text}, {list})]"),
        *("[y for x in {list} for y in x]", "sorted({list}, key=lambda x: x[::-1])", "[{text}, {text}]"),
        *("sorted({list}, key=str.lower)", "list(map(str.upper, {list}))", "list(filter(lambda x: x != b, {list}))"),
        *("list(dict.fromkeys({list}))", "[x + y for x, y in pairwise({text})]", "sorted({{x for x in {text}}})"),
        *("sorted(set({text}) & set({text}))", "sorted(set({text}) | set({text}))", "sorted(set({list}) - {{b}})"),
        *("[str(n) for n in range({place}, {number}, 2)]", "[x * n for x, n in Counter({text}).most_common({place})]"),
    ],
    "number": [
        *("len({text})", "len({list})", "len(set({text}))", "{text}.count({text})", "{list}.count({text})"),
        *("{text}.find({text})", "{list}.index({text})", "{number} + {number}", "{number} - {number}", "-{number}"),
        *("{number} * {number}", "{number} // 2", "{number} % 3", "sum(len(x) for x in {list})"),
        *("sum(x in {text} for x in {text})", "max({number}, {number})", "int(str({number}))"),
        *("{text}.rfind({text})", "{text}.rindex({text})", "abs({number})", "Counter({list})[{text}]"),
        *("sum(Counter({text}).values())", "len(range({number}))"),
    ],
    "verdict": [
        *("{text} == {text}", "{text} != {text}", "{text} in {text}", "{text} not in {list}", "{list} == {list}"),
        *("{text} < {text}", "{text} >= {text}", "{number} <= {number}", "{number} > {number}", "{list} < {list}"),
        *("set({text}) == set({text})", "not {verdict}", "{verdict} and {verdict}", "{verdict} or {verdict}"),
        *("{text}.startswith({text})", "{text}.endswith({text})", "{text}.isupper()", "{text}.islower()"),
        *("{text}.isalnum()", "{text}.isdigit()", "{text}.isspace()", "any(x == {text} for x in {list})"),
        *("all(x.isalpha() for x in {list})", "{number} == {text}", "0 < {number} < 4"),
        *("Counter({text}) == Counter({text})", "set({text}) <= set({text})", "{text}.endswith(({text}, {text}))"),
    ],
}
LEAVES = {
    "text": ["a", "a", "a", "b", "b", '"a"', '"b"', '"ab"', '" "', '""', '"1"'],
    "list": ["a.split()", "list(b)"],
    "number": ["0", "1", "2", "len(b)"],
    "verdict": ['"a" in a'],
    "place": ["0", "1", "2", "-1", "-2", "7", "-9"],
    "gap": ['" "', '", "', '"-"', '"a"'],
}


def random_plan(chance, kind=None, depth=3):
    kind = kind or chance.choice(list(FORMS))
    if not depth or kind not in FORMS:
        return chance.choice(LEAVES[kind])

    class Parts:
        def __getitem__(self, its_kind):
            return f"({random_plan(chance, its_kind, chance.randrange(depth))})"

    return chance.choice(FORMS[kind]).format_map(Parts())


def random_inputs(chance):
    pieces = ["a", "b", "ab", "B", "1", "-", " ", " ", ", ", "\n"]
    return {"a": "".join(chance.choices(pieces, k=chance.randint(1, 7))), "b": "".join(chance.choices("abB1", k=3))}


def by_python(plan, inputs):
    """As an answer is written, or None where Python finds no such item."""

    def written(value):
        if isinstance(value, list):
            return ", ".join(map(written, value))
        return {True: "Yes", False: "No"}[value] if isinstance(value, bool) else str(value)

    try:
        return written(eval(plan, {"Counter": Counter, "pairwise": pairwise, **inputs}))
    except (IndexError, ValueError):
        return None
