"""The short calls with which the checked stages propose an answer and check it."""

from functools import partial

from tocad.programs.calls.replies import read_bare
from tocad.programs.calls.step import Step
from tocad.programs.casing import View
from tocad.signatures import checks
from tocad.signatures.demos import demos_of
from tocad.signatures.forms import NOTHING


def join_step() -> Step:
    return Step(checks.JoinSignature, "reconstruct", demos_of("join"), lambda size: 8 + size)


def glue_step() -> Step:
    return Step(checks.GlueSignature, "reconstruct", demos_of("glue"), lambda size: 8 + size)


def spell_back_step() -> Step:
    return Step(checks.SpellBackSignature, "check", demos_of("spell_back"), lambda size: 8 + 2 * size)


def count_step() -> Step:
    return Step(checks.CountSignature, "check", demos_of("count"), lambda size: 8)


def ask_join(step: Step, view: View) -> str:
    source = "" if view.text == NOTHING else view.text  # the quotes that stand for nothing are not the word's own
    return step.ask(partial(read_bare, source=source), letters=view.text, form=view.form)
