"""ToCAD+ as release 0.1 had it, so that a run which began with those prompts can be finished with them."""

from tocad.programs.plus import ToCADPlus
from tocad.signatures.checks import FIRST_JOIN_INSTRUCTIONS


def with_first_recipe(program: ToCADPlus) -> ToCADPlus:
    first: ToCADPlus = program.deepcopy()
    first.join.signature = first.join.signature.with_instructions(FIRST_JOIN_INSTRUCTIONS)
    for step in first.predictors():
        step.examples = [demo for demo in step.examples if "form" not in demo]
    return first
