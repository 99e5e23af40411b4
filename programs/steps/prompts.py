"""Every predictor of the steps, by name. A program holds each once, and its stages share it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import dspy
from dspy.utils.callback import BaseCallback

from tocad.programs.baselines import FewShot
from tocad.programs.calls.predictor import Predictor, of_rules
from tocad.programs.checked import Checked
from tocad.programs.stages import MAX_SHOTS, atomize_predictor, manipulate_predictor, tally_predictor
from tocad.programs.steps.options import EffortName, Options
from tocad.signatures import requests, steps
from tocad.signatures.demos import demos_of
from tocad.signatures.rule import Rule
from tocad.signatures.tasks import RULES

# Its signature, the stage that a run files its calls under, and its reply limit: so many tokens, and so many per byte.
_USUAL: dict[str, tuple[type[dspy.Signature], str, int, int]] = {
    "spell_back": (steps.SpellBackSignature, "check", 8, 2),
    "join": (steps.JoinSignature, "reconstruct", 8, 2),
    "glue": (steps.GlueSignature, "reconstruct", 8, 8),
    "cut": (steps.CutSignature, "atomize", 16, 3),
    "one_line": (steps.OneLineSignature, "reconstruct", 16, 2),
    "copy": (steps.CopySignature, "atomize", 16, 1),
    "pieces": (steps.PiecesSignature, "atomize", 16, 3),
    "same": (steps.SameSignature, "manipulate", 8, 0),
    "evaluate": (steps.EvaluateSignature, "check", 400, 1),
    "turn": (steps.TurnSignature, "manipulate", 24, 2),
    "number": (steps.NumberSignature, "manipulate", 16, 3),
    "kind": (steps.KindSignature, "reconstruct", 8, 0),
    "look_up": (steps.LookUpSignature, "manipulate", 24, 0),
    "count": (steps.CountSignature, "check", 8, 0),
    "related": (steps.RelatedSignature, "answer", 32, 1),
    "plan": (requests.PlanSignature, "read", 96, 1),
    "wanted": (requests.WantedSignature, "read", 16, 0),
}


def _spell() -> Predictor:
    predictor = atomize_predictor(MAX_SHOTS)
    predictor.examples += demos_of("atomize_in_other_forms")
    return predictor


def _edit() -> Predictor:
    predictor = manipulate_predictor(MAX_SHOTS, lambda rule: [*rule.edit_demos(), *rule.letter_demos()])
    for rule in RULES:
        forms = dict.fromkeys(example.form for example in rule.examples if example.form)
        predictor.examples += [*(demo for form in forms for demo in rule.edit_demos(form)), *rule.letter_demos()]
    return predictor


def _becomes() -> Predictor:
    demos = [demo for rule in RULES for demo in rule.becomes_demos()]
    return Predictor(steps.BecomesSignature, "check", demos, lambda size: 8 + size, of_rules(Rule.becomes_demos))


def _copy_text() -> Predictor:
    demos = [demo | {"request": requests.TO_COPY.format(demo["request"])} for demo in demos_of("copy_text")]
    return Predictor(requests.CopyTextSignature, "read", demos, lambda size: 16 + size)


_OTHERS: dict[str, Callable[[], dspy.Module]] = {
    "spell": _spell,
    "edit": _edit,
    "becomes": _becomes,
    "copy_text": _copy_text,
    "work_out": lambda: Predictor(
        steps.WorkOutSignature, "manipulate", (), lambda size: 96, of_rules(Rule.letter_demos)
    ),
    "tally": lambda: tally_predictor(MAX_SHOTS),
    "direct": FewShot,
}


class Prompts(dspy.Module):
    """It holds the predictors that its users have asked for, and the options that they share."""

    def __init__(self, options: Options) -> None:
        super().__init__()
        self.options = options
        self.hidden: frozenset[str] = frozenset()
        """Predictors that optimizers are not offered for now, since their rows have no use for them."""

    def add(self, *names: str) -> None:
        for name in names:
            if name not in vars(self):
                setattr(self, name, _new(name))

    def __getitem__(self, name: str) -> Predictor:
        predictor: Predictor = vars(self)[name]
        return predictor

    def named_parameters(self) -> list[tuple[str, Any]]:
        return [(name, one) for name, one in super().named_parameters() if name.split(".")[0] not in self.hidden]


class OurStage(Checked):
    """One of the paper's three stages, checked. `ToCADPlus` gives all three its own `prompts`."""

    uses: tuple[str, ...]

    def __init__(self, *, effort: EffortName = "medium", recase: bool = True, prompts: Prompts | None = None) -> None:
        super().__init__()
        self.prompts = prompts or Prompts(Options(effort, recase))
        self.prompts.add(*self.uses)


class _UsedModules(BaseCallback):
    def __init__(self) -> None:
        self.ids: set[int] = set()

    def on_module_start(self, call_id: str, instance: object, inputs: dict[str, object]) -> None:
        self.ids.add(id(instance))


@contextmanager
def offering_only_what_is_used(program: dspy.Module) -> Iterator[None]:
    """Afterwards, predictors that were not called are hidden. A changed one never is, since `save` would skip it."""
    with dspy.context(callbacks=[*dspy.settings.callbacks, used := _UsedModules()]):
        yield
    for _, prompts in program.named_sub_modules(Prompts):
        unused = {
            name: one for name, one in vars(prompts).items() if name in _USUAL | _OTHERS and id(one) not in used.ids
        }
        prompts.hidden = frozenset(name for name, one in unused.items() if _is_as_new(name, one))


def offer_all(program: dspy.Module) -> None:
    for _, prompts in program.named_sub_modules(Prompts):
        prompts.hidden = frozenset()


def _is_as_new(name: str, module: dspy.Module) -> bool:
    """One that has an LM of its own is not, and that LM may have no state to compare."""
    return not any(one.lm for one in module.predictors()) and bool(module.dump_state() == _new(name).dump_state())


def _new(name: str) -> dspy.Module:
    if name in _OTHERS:
        return _OTHERS[name]()
    signature, stage, tokens, per_byte = _USUAL[name]
    return Predictor(signature, stage, demos_of(name), lambda size: tokens + per_byte * size)
