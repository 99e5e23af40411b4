"""ToCAD: character-level editing by language models, as DSPy modules."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

_root = Path(__file__).parent.parent
if (_root / "pyproject.toml").is_file() and (_root / "signatures" / "stages.py").is_file():
    __path__.append(str(_root))  # in a checkout, the subpackages lie beside this folder

if TYPE_CHECKING:
    from tocad.data.load import load_dataset as load_dataset
    from tocad.data.rule_truths import truth_of as truth_of
    from tocad.errors import ToCADError as ToCADError
    from tocad.evals.harness.entry import as_examples as as_examples
    from tocad.evals.harness.evaluate import evaluate as evaluate
    from tocad.evals.harness.metric import exact_match as exact_match
    from tocad.evals.harness.result import load_run as load_run
    from tocad.evals.program_of_thought import ProgramOfThought as ProgramOfThought
    from tocad.models.load import load_lm as load_lm
    from tocad.programs.ask import Ask as Ask
    from tocad.programs.baselines import CoT as CoT
    from tocad.programs.baselines import CoTVote as CoTVote
    from tocad.programs.baselines import Direct as Direct
    from tocad.programs.baselines import FewShot as FewShot
    from tocad.programs.calls.adapter import CompactAdapter as CompactAdapter
    from tocad.programs.calls.answers import read_answer as read_answer
    from tocad.programs.checked import Checked as Checked
    from tocad.programs.checked import Route as Route
    from tocad.programs.cute import Cute as Cute
    from tocad.programs.plus import ToCADPlus as ToCADPlus
    from tocad.programs.stages import Atomize as Atomize
    from tocad.programs.stages import Manipulate as Manipulate
    from tocad.programs.stages import Reconstruct as Reconstruct
    from tocad.programs.steps.atomize import CheckedAtomize as CheckedAtomize
    from tocad.programs.steps.manipulate import CheckedManipulate as CheckedManipulate
    from tocad.programs.steps.reconstruct import CheckedReconstruct as CheckedReconstruct
    from tocad.programs.tocad import ToCAD as ToCAD
    from tocad.signatures.rule import Rule as Rule
    from tocad.signatures.task import Task as Task

__version__ = "0.3.0"

# Imported on first use, so that `tocad --help` does not wait for DSPy.
_HOMES = {
    "Ask": "programs.ask",
    "Atomize": "programs.stages",
    "Checked": "programs.checked",
    "CheckedAtomize": "programs.steps.atomize",
    "CheckedManipulate": "programs.steps.manipulate",
    "CheckedReconstruct": "programs.steps.reconstruct",
    "CoT": "programs.baselines",
    "CoTVote": "programs.baselines",
    "CompactAdapter": "programs.calls.adapter",
    "Cute": "programs.cute",
    "Direct": "programs.baselines",
    "FewShot": "programs.baselines",
    "Manipulate": "programs.stages",
    "ProgramOfThought": "evals.program_of_thought",
    "Reconstruct": "programs.stages",
    "Route": "programs.checked",
    "Rule": "signatures.rule",
    "Task": "signatures.task",
    "ToCAD": "programs.tocad",
    "ToCADError": "errors",
    "ToCADPlus": "programs.plus",
    "as_examples": "evals.harness.entry",
    "evaluate": "evals.harness.evaluate",
    "exact_match": "evals.harness.metric",
    "load_dataset": "data.load",
    "load_lm": "models.load",
    "load_run": "evals.harness.result",
    "read_answer": "programs.calls.answers",
    "truth_of": "data.rule_truths",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tocad' has no attribute {name!r}")
    return getattr(import_module(f"tocad.{_HOMES[name]}"), name)
