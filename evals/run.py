"""Score programs on a model, by strict exact match."""

import argparse
import json
from pathlib import Path
from typing import Any

from tocad.command import Argv, Parser, exit_with, output_kept_clean
from tocad.data.splits import HELD_OUT, keys_of
from tocad.evals import flags
from tocad.terminal import say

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
    flags.add_names(
        group, "--program", flags.program_name, f"{flags.PROGRAM_CHOICES} (default: tocad)", keep_copies=True
    )
    flags.add_shots_flag(group)
    flags.add_plus_flags(group)
    flags.add_samples_flag(group)
    group.add_argument(
        "--load",
        nargs="+",
        action="extend",
        type=Path,
        default=[],
        metavar="FILE",
        help="saved programs; --program P P --load FILE scores P untuned and tuned",
    )
    flags.add_data_flags(parser, limit=f"{_SAMPLE}; all of a file")
    flags.add_model_flags(parser, several=True)
    flags.add_run_flags(parser)
    parser.add_argument("--dry-run", action="store_true", help="estimate the calls, tokens and cost, and call no model")
    return parser


def run(args: argparse.Namespace, lms: list[Any] | None = None) -> None:
    if args.load and args.data and not args.split and _was_tuned_on_its_data(args):
        say(f"A loaded program was tuned on part of {args.data}, so only the held-out part is scored.")
        args.split = HELD_OUT
    own_file = args.data and args.data.lower() not in ("cute", "cute-random")
    rows = flags.chosen_rows(args, None if own_file else _SAMPLE)

    from tocad.evals.harness.entry import with_plus_options, with_samples
    from tocad.evals.tuning.program_file import loaded_entries

    with output_kept_clean():
        entries = loaded_entries(args.program, args.load, list(rows.per_task), shots=args.shots, seed=args.seed)
    entries = with_plus_options(entries, args.effort, recase=not args.no_recase, max_calls=args.max_calls)
    entries = with_samples(entries, args.samples)
    if args.dry_run:
        _print_estimate(args, entries, rows)
    else:
        flags.evaluate_and_print(args, entries, rows, lms)


def _was_tuned_on_its_data(args: argparse.Namespace) -> bool:
    from tocad.data.load import load_split
    from tocad.evals.tuning.program_file import seen_by

    seen = seen_by(args.load)
    return bool(seen and seen & keys_of(load_split(args.data, tasks=args.task, columns=args.columns).to_list()))


def _print_estimate(args: argparse.Namespace, entries: Any, rows: Any) -> None:
    from tocad.evals.estimate import describe_estimate, estimate

    with output_kept_clean():
        lines = estimate(
            entries, rows, flags.model_settings(args), args.repeats, args.out and Path(args.out).expanduser()
        )
    print(json.dumps({"estimate": lines}, indent=2) if args.json else describe_estimate(lines))


def main(argv: Argv = None) -> int:
    return build_parser().run(run, argv)


if __name__ == "__main__":
    exit_with(main())
