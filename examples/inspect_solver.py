"""ToCAD+ scored inside inspect_ai, which is installed apart: pip install inspect-ai

Usage: inspect eval examples/inspect_solver.py -T model=openai/NAME -T base_url=http://localhost:8000/v1
"""

import dspy
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver

import tocad


@solver
def tocad_plus(model: str, base_url: str | None = None) -> Solver:
    """The program calls the model itself, so inspect_ai needs none."""
    program, lm = tocad.ToCADPlus(), tocad.load_lm(model, base_url=base_url)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        with dspy.context(lm=lm):
            result = await program.acall(**state.metadata)
        state.output = ModelOutput.from_content(model, result.answer or "")
        state.store.set("answer", result.answer)  # None if it has none, which differs from an empty word
        state.store.set("verified", result.verified)
        return state

    return solve


@scorer(metrics=[accuracy(), stderr()])
def same_letters() -> Scorer:
    """inspect_ai's own scorers overlook case and punctuation, which are the point here."""

    async def score(state: TaskState, target: Target) -> Score:
        answer = state.store.get("answer")
        return Score(value=CORRECT if answer == target.text else INCORRECT, answer=answer)

    return score


@task
def letter_edits(model: str = "HuggingFaceTB/SmolLM3-3B", base_url: str | None = None, rows: int = 10) -> Task:
    """So many `rows` each of deletion, insertion and substitution."""
    examples = tocad.as_examples(tocad.load_dataset(limit=rows)["test"], tocad.ToCADPlus())
    samples = [Sample(input=one.question, target=one.answer, metadata=dict(one.inputs())) for one in examples]
    return Task(dataset=samples, solver=tocad_plus(model, base_url), scorer=same_letters(), model="none/none")
