"""Score programs on a model, by strict exact match."""

import argparse
from pathlib import Path
from typing import Any

from tocad.command import Argv, Parser, exit_with
from tocad.evals import flags
from tocad.programs.table import PROGRAMS

_SAMPLE = 10  # rows per task: about five minutes for the default model on two cores


def build_parser() -> Parser:
    parser = Parser(
        "run",
        __doc__,
        "--program tocad",
        "--program tocad-plus tocad fs4 --data cute --limit 100 --out runs/cute",
        "--model openai/NAME --base-url http://localhost:8000/v1 --data words.csv",
    )
    group = parser.add_argument_group("programs")
    flags.add_names(group, "--program", PROGRAMS, "default: tocad")
    group.add_argument(
        "--shots", type=flags.whole_number(0, 1000), metavar="N", help="demos for tocad (0-4, default 4) and direct (0)"
    )
    group.add_argument(
        "--load", nargs="+", action="extend", type=Path, default=[], metavar="FILE", help="saved programs, as JSON"
    )
    flags.add_data_flags(parser, limit=f"{_SAMPLE}; all of a file")
    flags.add_model_flags(parser)
    flags.add_output_flags(parser)
    return parser


def run(args: argparse.Namespace, lm: Any = None) -> None:
    own_file = args.data and args.data.lower() != "cute"
    rows, data = flags.chosen_rows(args, None if own_file else _SAMPLE)

    from tocad.evals.runner import run_trials
    from tocad.evals.trials import build_trials

    tasks = list(dict.fromkeys(row["task"] for row in rows))
    trials = build_trials(args.program, args.load, args.shots, tasks, args.seed)
    run_trials("programs", trials, rows, data, lm or flags.chosen_lm(args), args)


def main(argv: Argv = None) -> int:
    return build_parser().run(run, argv)


if __name__ == "__main__":
    exit_with(main())
