"""Score programs on a model, by strict exact match."""

import argparse
from pathlib import Path
from typing import Any

from tocad.command import Argv, Parser, exit_with
from tocad.evals import flags

_SAMPLE = 10  # rows per task: a few minutes for the default model on two cores


def build_parser() -> Parser:
    parser = Parser(
        "run",
        __doc__,
        "--program tocad",
        "--program tocad-plus tocad fs4 --data cute --limit 100 --out runs/cute",
        "--program my_file.py:MyProgram fs4 --model HuggingFaceTB/SmolLM3-3B openai/gpt-6-luna",
        "--model openai/NAME --base-url http://localhost:8000/v1 --data words.csv",
    )
    group = parser.add_argument_group("programs")
    flags.add_names(group, "--program", flags.program_name, f"{flags.PROGRAM_CHOICES} (default: tocad)")
    flags.add_shots_flag(group)
    flags.add_plus_flags(group)
    group.add_argument(
        "--load", nargs="+", action="extend", type=Path, default=[], metavar="FILE", help="saved programs, as JSON"
    )
    flags.add_data_flags(parser, limit=f"{_SAMPLE}; all of a file")
    flags.add_model_flags(parser, several=True)
    flags.add_output_flags(parser)
    return parser


def run(args: argparse.Namespace, lms: list[Any] | None = None) -> None:
    own_file = args.data and args.data.lower() not in ("cute", "cute-random")
    rows = flags.chosen_rows(args, None if own_file else _SAMPLE)

    from tocad.evals.harness.lookup import with_plus_options
    from tocad.evals.harness.saved import loaded_entries

    entries = loaded_entries(args.program, args.load, list(rows.per_task), shots=args.shots, seed=args.seed)
    entries = with_plus_options(entries, args.effort, recase=not args.no_recase)
    flags.evaluate_and_print(args, entries, rows, lms)


def main(argv: Argv = None) -> int:
    return build_parser().run(run, argv)


if __name__ == "__main__":
    exit_with(main())
