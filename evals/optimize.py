"""Compile a program on the train split, keep it if it does no worse on dev, and save it as JSON."""

import argparse
import json
import logging
import random
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from tocad.command import Argv, Parser, exit_with, say
from tocad.data.tasks import PAPER_TASKS, Row
from tocad.errors import ToCADError
from tocad.evals import flags
from tocad.files import write_json
from tocad.programs.table import PROGRAMS


def main(argv: Argv = None) -> int:
    parser = Parser(
        "optimize",
        __doc__,
        "--program direct --optimizer bootstrap --out direct.json",
        "--program tocad --optimizer gepa --budget 3000 --teacher openai/gpt-4o-mini --out tocad.json",
    )
    add = parser.add_argument
    add("--program", choices=list(PROGRAMS), type=str.lower, default="tocad", help="default: %(default)s")
    add("--optimizer", choices=("bootstrap", "mipro", "gepa"), type=str.lower, required=True)
    add("--out", type=Path, required=True, metavar="FILE", help="a .json file, for `tocad run --load`")
    add("--budget", type=flags.whole_number(1), default=600, metavar="CALLS", help="most model calls (default: 600)")
    add("--limit", type=flags.whole_number(1), default=10, metavar="N", help="dev rows per task (default: 10)")
    add("--shots", type=flags.whole_number(0, 1000), metavar="N", help="demos to start from, as in `tocad run`")
    add(
        "--keep",
        choices=("better", "optimized"),
        default="better",
        help="save whichever does better on dev (default), or the optimizer's result regardless",
    )
    add("--words", default="frequent", metavar="SOURCE", help="as in `tocad run`")
    add("--teacher", metavar="MODEL", help="a stronger model that writes the demos and instructions")
    add("--teacher-base-url", metavar="URL", help="the teacher's server")
    add("--teacher-api-key-env", metavar="VARIABLE", help="the variable that holds that server's key")
    add("--json", action="store_true", help="print the outcome as JSON")
    flags.add_task_flag(parser)
    flags.add_model_flags(parser)
    return parser.run(_optimize, argv)


def _optimize(args: argparse.Namespace) -> None:
    if args.out.suffix != ".json" or args.out.is_dir():
        raise ToCADError(f"--out must be a file that ends in .json, not {args.out}")
    args.out.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=args.out.parent).close()  # better to fail now than hours from now

    from tocad.data.splits import load_rows, sample
    from tocad.evals.optimizers import Problem, compile_with
    from tocad.evals.trials import Trial, build_trials
    from tocad.models.meter import Budget, BudgetSpent

    tasks = args.task or PAPER_TASKS
    train = load_rows(tasks=tasks, words=args.words, split="train", seed=args.seed)
    random.Random(args.seed).shuffle(train)
    dev = sample(load_rows(tasks=tasks, words=args.words, split="dev", seed=args.seed), args.limit, args.seed)
    (start,) = build_trials([args.program], [], args.shots, tasks, args.seed)
    too_small = ToCADError(f"--budget {args.budget} is too small for {len(dev)} dev rows: raise it, or lower --limit")
    if args.budget < 3 * len(dev):
        raise too_small
    lm = flags.chosen_lm(args)
    teacher = _teacher(args) if args.teacher else lm
    budget = lm.engine.budget = teacher.engine.budget = Budget(tokens=args.token_budget, calls=args.budget)
    began = time.perf_counter()
    if args.teacher:
        teacher("Say OK.", max_tokens=4)  # the optimizers would hide a bad key or a wrong name

    say(f"Scoring {args.program} on {len(dev)} dev rows.")
    before, calls = _dev_score(start, dev, lm)
    runs = (args.budget - 2 * calls) * len(dev) // calls
    if runs < 1:
        raise too_small
    say(f"Running {args.optimizer}.")
    problem = Problem(start.program.deepcopy(), _examples(train), _examples(dev), runs, lm, teacher, args.seed)
    logging.disable(logging.ERROR)  # one line for each call that the budget refuses
    best, after = start.program, None
    try:
        with budget.holding_back(calls), redirect_stdout(sys.stderr):
            compiled = compile_with(args.optimizer, problem)
        after, _ = _dev_score(Trial(start.name, compiled, start.shots), dev, lm)
        best = compiled if after >= before or args.keep == "optimized" else best
    except Exception as error:
        if not isinstance(error.__cause__, BudgetSpent):
            raise
        say(f"warning: {error.__cause__} before a candidate could be scored; the starting program is saved")

    outcome = {
        "program": args.program,
        "optimizer": args.optimizer,
        "model": lm.model,
        "teacher": args.teacher,
        "dev": {"n": len(dev), "before": before, "after": after},
        "kept": "start" if best is start.program else "optimized",
        "budget": args.budget,
        "spent": {**budget.spent(), "seconds": round(time.perf_counter() - began)},
    }
    _save(best, outcome, args.out)
    print(json.dumps(outcome, indent=2) if args.json else _describe(outcome, args.out))


def _teacher(args: argparse.Namespace) -> Any:
    own = {"model": args.teacher, "base_url": args.teacher_base_url, "api_key_env": args.teacher_api_key_env}
    return flags.chosen_lm(argparse.Namespace(**{**vars(args), **own, "dtype": "auto"}))


def _examples(rows: list[Row]) -> list[Any]:
    import dspy

    from tocad.evals.scoring import INPUTS

    return [dspy.Example(**row).with_inputs(*INPUTS) for row in rows]


def _dev_score(trial: Any, rows: list[Row], lm: Any) -> tuple[int, int]:
    """How many rows are right, and how many calls that took."""
    from tocad.evals.scoring import score_in_memory

    records = score_in_memory([trial], rows, lm)
    return sum(record["correct"] for record in records), sum(len(record["calls"]) for record in records)


def _save(program: Any, outcome: dict[str, Any], path: Path) -> None:
    from tocad.evals.trials import SAVED_FORMAT

    with tempfile.TemporaryDirectory() as folder:
        program.save(draft := Path(folder, "program.json"))
        state = json.loads(draft.read_bytes())
    state["metadata"]["tocad"] = {"format": SAVED_FORMAT, **outcome}
    write_json(path, state)


def _describe(outcome: dict[str, Any], path: Path) -> str:
    dev, spent = outcome["dev"], outcome["spent"]
    after = "not scored" if dev["after"] is None else f"{dev['after']}/{dev['n']}"
    return (
        f"Dev: {dev['before']}/{dev['n']} before, {after} after {outcome['optimizer']}.\n"
        f"Spent {spent['calls']:,} of {outcome['budget']:,} calls, {spent['tokens_in']:,} input and "
        f"{spent['tokens_out']:,} output tokens, and {spent['seconds']:,} s. Cached replies are not counted.\n"
        f"Saved the {'starting' if outcome['kept'] == 'start' else 'optimized'} program in {path}"
    )


if __name__ == "__main__":
    exit_with(main())
