"""An optimizer for ToCAD+: each route is tried on train rows, and the stages then take the best first."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import dspy

from tocad.data.letters import letters_of
from tocad.data.tasks import Row
from tocad.errors import ToCADError
from tocad.evals.analysis.diagnosis import true_edit
from tocad.programs.casing import casing_of, lowered_name
from tocad.programs.checked import Route, attempt
from tocad.programs.lines import results_in
from tocad.programs.running.request import one_request
from tocad.programs.steps.atomize import CheckedAtomize
from tocad.programs.steps.joining import Joiner
from tocad.programs.steps.manipulate import CheckedManipulate
from tocad.programs.steps.prompts import OurStage
from tocad.signatures.tasks import is_rule

_MOST_CALLS = 1000  # for one stage of one row
_RUNS_PER_ROW = 3  # trying every route takes about as many calls as so many runs of the program


def stages_with_routes(program: Any, rows: Sequence[Row]) -> list[OurStage]:
    if not all(is_rule(row["task"]) for row in rows):
        raise ToCADError("--optimizer routes takes only tasks that edit or count a word's letters")
    if not (stages := [stage for _, stage in program.named_sub_modules(OurStage)]):
        raise ToCADError("--optimizer routes needs a program with checked stages: give --program tocad-plus")
    return stages


def fit_routes(program: Any, train: Sequence[Row], runs: int, threads: int) -> Any:
    """`runs` is how often the program could be run on the calls that this may spend."""
    rows = train[: max(1, runs // _RUNS_PER_ROW)]
    stages = stages_with_routes(program, rows)
    scores = dspy.Parallel(num_threads=threads, max_errors=len(rows) + 1, timeout=0)(
        [(lambda row: [_marks(stage, row) for stage in stages], {"row": row}) for row in rows]
    )
    whole = [score for score in scores if score]  # a row that the budget cut short would favour the earlier routes
    for options in dict.fromkeys(stage.prompts.options for stage in stages):
        own = [
            marks
            for score in whole
            for stage, marks in zip(stages, score, strict=True)
            if stage.prompts.options is options
        ]
        tried = Counter(name for marks in own for name in marks)
        right = Counter(name for marks in own for name, is_right in marks.items() if is_right)
        options.route_order = sorted(tried, key=lambda name: -right[name] / tried[name])
    return program


def _marks(stage: OurStage, row: Row) -> dict[str, bool]:
    """Whether each route is right, given the stage's true inputs."""
    letters = letters_of(row["word"])
    with one_request(None, _MOST_CALLS):
        if isinstance(stage, CheckedManipulate):
            routes = stage.routes(letters=letters, **{name: row[name] for name in ("task", "target", "new")})
            return _marked(routes, lambda edits: results_in(edits) == true_edit(row))
        if isinstance(stage, CheckedAtomize):  # its check joins the letters, and so has routes too
            (word,), _ = lowered_name([row["word"]], stage.prompts.options.without)
            spellings = _marked(stage.routes(word=word), lambda spelt: spelt == letters_of(word))
            return spellings | _join_marks(stage, Joiner(stage.prompts), letters)
        return _join_marks(stage, stage, true_edit(row))


def _join_marks(stage: OurStage, ways: Any, letters: list[str]) -> dict[str, bool]:
    letters, _ = lowered_name(letters, stage.prompts.options.without)
    read = casing_of(letters, stage.prompts.options.without).read_joined
    return _marked(ways.routes(letters=letters), lambda text: read(text) == "".join(letters))


def _marked(routes: Iterable[Route[Any]], is_right: Callable[[Any], bool]) -> dict[str, bool]:
    values = {route.name: attempt(route.name, route.ask).value for route in routes}
    return {name: value is not None and is_right(value) for name, value in values.items()}
