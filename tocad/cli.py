"""The `tocad` command."""

import sys
from importlib import import_module

from tocad import __version__
from tocad.command import Argv, exit_with
from tocad.terminal import say

_COMMANDS = {
    "edit": ("evals.edit", "take one word through the stages and their checks"),
    "ask": ("evals.ask", "answer a request about a word's letters, given in plain words"),
    "run": ("evals.run", "score programs on a model"),
    "optimize": ("evals.optimize", "compile a program with a DSPy optimizer"),
    "stages": ("evals.stages", "score each stage alone, on true inputs"),
    "ablate": ("evals.ablate", "score tocad-plus with each part left out"),
    "probe": ("probes.run", "look at why a model fails"),
    "report": ("evals.report.command", "turn runs into an HTML page and tables"),
    "reproduce": ("evals.reproduce", "make every table and figure of the paper"),
    "doctor": ("evals.doctor", "check that a model, device or server works, and say what to do if not"),
    "bench": ("evals.bench", "compare the local engine's speed with others"),
}


def dispatch(argv: Argv = None) -> int:
    name, *rest = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if name in ("-h", "--help"):
        print("usage: tocad COMMAND [--help]\n\nCharacter-level editing by language models.\n\ncommands:")
        print("\n".join(f"  {command:<11}{summary}" for command, (_, summary) in _COMMANDS.items()))
        print("\nexamples:\n  tocad edit intelligence --insert a --after e\n  tocad run --program tocad fs4")
        return 0
    if name == "--version":
        print(f"tocad {__version__}")
        return 0
    if name not in _COMMANDS:
        say(f"error: unknown command {name.partition('=')[0]!r}: choose from {', '.join(_COMMANDS)}")
        return 2
    status: int = import_module(f"tocad.{_COMMANDS[name][0]}").main(rest)
    return status


def main() -> None:
    exit_with(dispatch())
