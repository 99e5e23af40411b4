"""Compile a program on the train split, keep it if it does no worse on dev, and save it as JSON."""

import argparse
import json
import tempfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any

from tocad.command import Argv, Parser, exit_with, output_kept_clean
from tocad.errors import ToCADError
from tocad.evals import flags
from tocad.evals.servers import key_in

_BUDGET = 600
_BUDGET_HELP = f"most model calls (default: {_BUDGET}; ten times that for tocad-plus, whose calls are small)"


def main(argv: Argv = None) -> int:
    parser = Parser(
        "optimize",
        __doc__,
        "--program direct --optimizer bootstrap --out direct.json",
        "--program tocad --optimizer gepa --budget 3000 --teacher openai/gpt-6-luna --out tocad.json",
        "--program tocad-plus --optimizer routes --model openai/gpt-6-luna --out routes.json",
        "--program fs4 --optimizer mipro --data questions.csv --columns question=Prompt --out fs4.json",
    )
    add = parser.add_argument
    add("--program", type=flags.program_name, default="tocad", help=f"{flags.PROGRAM_CHOICES} (default: %(default)s)")
    add("--optimizer", choices=("bootstrap", "mipro", "gepa", "routes"), type=str.lower, required=True)
    add("--out", type=Path, required=True, metavar="FILE", help="a .json file, for `tocad run --load`")
    add("--budget", type=flags.whole_number(1), metavar="CALLS", help=_BUDGET_HELP)
    add("--limit", type=flags.whole_number(1), default=10, metavar="N", help="dev rows per task (default: 10)")
    flags.add_shots_flag(parser)
    add(
        "--keep",
        choices=("better", "optimized"),
        default="better",
        help="save whichever does better on dev (default), or the optimizer's result regardless",
    )
    add("--teacher", "--prompt-model", metavar="MODEL", help="a stronger model that writes the demos and instructions")
    add("--teacher-base-url", metavar="URL", help="the teacher's server")
    add("--teacher-api-key-env", metavar="VARIABLE", help="the variable that holds that server's key")
    add("--json", action="store_true", help="print the outcome as JSON")
    flags.add_source_flags(parser)
    flags.add_model_flags(parser)
    return parser.run(_optimize, argv)


def _optimize(args: argparse.Namespace) -> None:
    if args.out.suffix != ".json" or args.out.is_dir():
        raise ToCADError(f"--out must be a file that ends in .json, not {args.out}")
    args.out.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=args.out.parent).close()  # better to fail now than hours from now
    out = args.out.absolute()  # the program may change folder

    from tocad.evals.harness.entry import entries_for, refuse_unused_shots
    from tocad.evals.tuning.program_file import check_may_replace, save_program, state_of
    from tocad.evals.tuning.rows import tuning_rows
    from tocad.evals.tuning.tune import TuningSettings, tune

    rows = tuning_rows(args.data, args.limit, tasks=args.task, words=args.words, columns=args.columns, seed=args.seed)
    budget = args.budget or _BUDGET * (10 if args.program == "tocad-plus" else 1)
    settings = TuningSettings(args.optimizer, rows, budget, args.token_budget, args.keep == "optimized", args.seed)
    with output_kept_clean(), chdir("."):
        refuse_unused_shots([args.program], args.shots)
        (start,) = entries_for([args.program], settings.tasks, shots=args.shots, seed=args.seed)
        check_may_replace(out, {"program": start.name, "optimizer": args.optimizer, "model": args.model})
        (lm,) = flags.chosen_lms(args)
        best, outcome = tune(start, settings, lm, _teacher(args, lm) if args.teacher else None)
    state = state_of(best)
    if out.exists() and state == state_of(start.program):
        raise ToCADError(
            f"{_describe(outcome)} Nothing improved on the starting program, so {args.out} stays as it was"
        )
    save_program(state, outcome, rows.seen, out)
    saved = f"Saved the {'starting' if outcome['kept'] == 'start' else 'optimized'} program in {args.out}"
    print(json.dumps(outcome, indent=2) if args.json else f"{_describe(outcome)}\n{saved}")


def _teacher(args: argparse.Namespace, student: Any) -> Any:
    from tocad.models.load import lm_for_a_command

    own = {"name": args.teacher, "base_url": args.teacher_base_url, "dtype": "auto", "extra_body": None}
    own |= {"revision": None, "price": None, "cache": flags.uses_cache(args, args.teacher)}
    key = key_in(args.teacher_api_key_env)
    return lm_for_a_command(replace(student.engine.settings, **own, api_key=key))


def _describe(outcome: dict[str, Any]) -> str:
    dev, spent = outcome["dev"], outcome["spent"]
    after = "not scored" if dev["after"] is None else f"{dev['after']}/{dev['n']}"
    return (
        f"Dev: {dev['before']}/{dev['n']} before, {after} after {outcome['optimizer']}.\n"
        f"Spent {spent['calls']:,} of {outcome['budget']:,} calls, {spent['tokens_in']:,} input and "
        f"{spent['tokens_out']:,} output tokens, and {spent['seconds']:,} s. Cached replies are not counted."
    )


if __name__ == "__main__":
    exit_with(main())
