"""Flags that mean the same in every command, and the settings that they make. Nothing slow is imported here."""

import argparse
import json
import math
import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tocad.command import output_kept_clean
from tocad.data.benchmarks import NAMES, harder
from tocad.data.splits import HELD_OUT
from tocad.data.tasks import ALL_TASKS, task_named
from tocad.errors import DoubtfulScore, ToCADError
from tocad.evals.servers import server_options
from tocad.importing import find
from tocad.models.providers import PROVIDERS, provider_of
from tocad.models.settings import DEFAULT_MODEL, DTYPES, REASONING_LEVELS, ModelSettings
from tocad.programs.registry import MAX_SAMPLES, PROGRAMS
from tocad.signatures.task import Task
from tocad.signatures.tasks import BUILT_IN_TASKS, CUTE_NAMES
from tocad.terminal import say

if TYPE_CHECKING:
    from tocad.data.selection import Selection

ALL = "all"
PROGRAM_CHOICES = f"{', '.join(PROGRAMS)}, or your own as FILE.py:CLASS or MODULE:CLASS"


def whole_number(least: int, most: int = 10**15) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isascii() and text.isdigit() and least <= int(text) <= most):
            upper = "up" if most == 10**15 else f"to {most}"
            raise argparse.ArgumentTypeError(f"expected a whole number from {least} {upper}, not {text!r}")
        return int(text)

    return parse


def positive(text: str) -> float:
    try:
        if math.isfinite(number := float(text)) and number > 0:
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a number above 0, not {text!r}")


def program_name(text: str) -> str:
    return text.strip() if ":" in text else _one_of(PROGRAMS, "program", PROGRAM_CHOICES)(text)


def add_names(parser: Any, flag: str, read: Callable[[str], str], help_text: str, *, keep_copies: bool = False) -> None:
    """A flag that takes names between spaces or commas, or is repeated."""

    class Collect(argparse.Action):
        def __call__(self, _parser: Any, namespace: Any, values: Any, _flag: str | None = None) -> None:
            given = [*(getattr(namespace, self.dest) or ()), *(name for names in values for name in names)]
            setattr(namespace, self.dest, given if keep_copies else list(dict.fromkeys(given)))

    def read_all(text: str) -> list[str]:
        return list(map(read, text.split(",")))

    parser.add_argument(flag, nargs="+", type=read_all, action=Collect, metavar="NAME", help=help_text)


def add_shots_flag(parser: Any) -> None:
    help_text = "demos for tocad (0-4, default 4), direct (default 0) and your classes that take `shots`"
    parser.add_argument("--shots", type=whole_number(0, 1000), metavar="N", help=help_text)


def add_samples_flag(parser: Any) -> None:
    help_text = "replies among which cot-vote votes (default: 5)"
    parser.add_argument("--samples", type=whole_number(1, MAX_SAMPLES), metavar="N", help=help_text)


def add_plus_flags(parser: Any) -> None:
    efforts = ("low", "medium", "high")
    help_text = "how long tocad-plus tries after a failed check; several are scored side by side (default: medium)"
    add_names(parser, "--effort", _one_of(efforts, "effort", ", ".join(efforts)), help_text)
    most = "the most model calls for one row of tocad-plus; then its best answer stands (default: grows with the text)"
    parser.add_argument("--max-calls", type=whole_number(1), metavar="N", help=most)
    parser.add_argument("--no-recase", action="store_true", help="tocad-plus shows every letter in its own case")


def add_explain_flag(parser: Any) -> None:
    parser.add_argument("--explain", action="store_true", help="print the steps as a tree, with any wrong one marked")


def add_model_flags(parser: argparse.ArgumentParser, *, several: bool = False) -> None:
    add = parser.add_argument_group("model").add_argument
    kinds = f"a Hugging Face id, a folder, or NAME after one of {', '.join(PROVIDERS)}" + (
        "; several run in turn" if several else ""
    )
    how: Any = {"nargs": "+", "action": "extend"} if several else {"default": DEFAULT_MODEL}
    add("--model", **how, help=f"{kinds} (default: {DEFAULT_MODEL})")
    add("--dtype", choices=DTYPES, default="auto", help="for a local model (default: from the hardware)")
    add("--revision", metavar="REVISION", help="a Hugging Face model's branch, tag or commit (default: main)")
    each: Any = {"nargs": "+" if several else 1, "action": "extend"}
    or_each = "; or one for each API model, with - for none" if several else ""
    add("--base-url", **each, metavar="URL", help=f"a server, such as http://localhost:8000/v1{or_each}")
    add("--api-key-env", **each, metavar="VARIABLE", help=f"the environment variable with the server's key{or_each}")
    levels = f"{', '.join(REASONING_LEVELS[1:-1])}; `default` leaves it to the model (default: none, which is off)"
    add("--reasoning", choices=REASONING_LEVELS, type=str.lower, default="none", metavar="LEVEL", help=levels)
    add("--max-tokens", type=whole_number(1), metavar="N", help="per reply, thinking included (default: by question)")
    add(
        "--extra-body",
        **each,
        type=json_object,
        metavar="JSON",
        help="more fields for each request; null removes one of ours",
    )
    add("--timeout", type=positive, default=300, metavar="SECONDS", help="for one whole server call (default: 300)")
    add(
        "--concurrency",
        type=whole_number(1, 1024),
        metavar="N",
        help="calls at once, and rows (default: 64 calls of 16 rows; locally more)",
    )
    add("--token-budget", type=whole_number(1), metavar="N", help="stop before this command spends more tokens")
    keeps = "keep replies for later commands (default: a local model's only, since a server's model may change)"
    add("--cache", action=argparse.BooleanOptionalAction, help=keeps)
    add("--seed", type=whole_number(0), default=0, help="for rows, samples and optimizers (default: 0)")


def add_task_flag(parser: Any) -> None:
    help_text = (
        f"{', '.join(BUILT_IN_TASKS)}; a benchmark's; your own as FILE.py:NAME; "
        "or all that the data has (default: the first three, or a file's own)"
    )
    add_names(parser, "--task", task_name([*BUILT_IN_TASKS, *harder.TASK_NAMES, ALL_TASKS]), help_text)


def task_name(known: Sequence[str]) -> Callable[[str], str]:
    def read(text: str) -> str:
        if ":" not in text:
            name = CUTE_NAMES.get(text.strip().lower(), text)
            return _one_of(known, "task", f"{', '.join(known)}, or give FILE.py:NAME")(name)
        try:
            with output_kept_clean():
                if not isinstance(task := find(text.strip()), Task):
                    raise ToCADError(f"{text} is not a tocad.Task or a tocad.Rule")
            return task_named(task)
        except ToCADError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return read


def add_source_flags(parser: argparse.ArgumentParser) -> Any:
    group = parser.add_argument_group("data")
    add_task_flag(group)
    add = group.add_argument
    benchmarks = ", ".join(NAMES)
    add("--data", metavar="NAME|PATH", help=f"{benchmarks}, a file, a folder or a Hub id (default: generated)")
    add(
        "--columns",
        type=_columns,
        metavar="OURS=THEIRS,...",
        help="the data's own names, as in word=Term,answer=Gold,ignore=A+B",
    )
    add(
        "--words",
        default="frequent",
        metavar="SOURCE",
        help="frequent (default), long, repeated, random, mixed, lengths, absent, identifiers, de, ...",
    )
    return group


def add_data_flags(parser: argparse.ArgumentParser, *, limit: str, split: str = "test") -> None:
    add = add_source_flags(parser).add_argument
    splits = f"data without splits is all `test`, and divides into the other three (default: {split})"
    add("--split", choices=("train", "dev", "test", HELD_OUT), help=splits)
    add("--limit", type=_limit, metavar="N|all", help=f"random rows per task (default: {limit})")
    add("--skip", type=whole_number(0), default=0, metavar="N", help="leave out the rows that --limit N takes")
    parser.set_defaults(default_split=split)


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("sampling").add_argument
    add("--temperature", type=_temperature, default=0.0, metavar="T", help="above 0, replies are sampled (default: 0)")
    add("--repeats", type=whole_number(1, 1000), default=1, metavar="N", help="runs of each row, for a mean and spread")
    add = parser.add_argument_group("output").add_argument
    add(
        "--out",
        metavar="FOLDER",
        help="where the run is kept; the same folder resumes or grows it (default: under runs/)",
    )
    add("--json", action="store_true", help="print the summary as JSON instead of a table")
    add("--details", action="store_true", help="print a line for every task, however large the run")
    per_million = "IN OUT, and maybe CACHED, per million tokens, to show cost; repeat it for each API model"
    add("--price", nargs="+", action="append", type=positive, metavar="DOLLARS", help=per_million)


def chosen_rows(args: argparse.Namespace, default_limit: int | None) -> "Selection":
    from tocad.data.selection import select_rows

    split = args.split or ("test" if args.data else args.default_split)
    limit = None if args.limit == ALL else args.limit or default_limit
    source = {"words": args.words, "split": split, "columns": args.columns}
    return select_rows(args.data, limit=limit, seed=args.seed, skip=args.skip, tasks=args.task, **source)


def model_settings(args: argparse.Namespace) -> list[ModelSettings]:
    """Among several models, a server's flags go to the servers and `--dtype` and `--revision` to the local ones."""
    names = args.model if isinstance(args.model, list) else [args.model or DEFAULT_MODEL]
    common = {"timeout": args.timeout, "seed": args.seed, "concurrency": args.concurrency}
    common |= {"reasoning": args.reasoning, "max_tokens": args.max_tokens}
    remote = [name for name in names if provider_of(name)]
    # With models of one kind alone, a flag for the other kind is refused, not ignored.
    servers = iter(
        server_options(remote or names, args.base_url, args.api_key_env, args.extra_body, vars(args).get("price"))
    )
    settings: list[ModelSettings] = []
    for name in names:
        own = next(servers) if name in remote or not remote else {}
        local = {"dtype": args.dtype, "revision": args.revision} if name not in remote or remote == names else {}
        if (one := ModelSettings(name, cache=uses_cache(args, name), **common, **own, **local)) not in settings:
            settings.append(one)
    return settings


def uses_cache(args: argparse.Namespace, model: str) -> bool:
    return not provider_of(model) if args.cache is None else bool(args.cache)


def chosen_lms(args: argparse.Namespace) -> list[Any]:
    """They share one budget. No weights are read yet."""
    settings = model_settings(args)

    from tocad.models.load import lm_for_a_command
    from tocad.models.meter import Budget

    lms = [lm_for_a_command(one, temperature=getattr(args, "temperature", 0.0)) for one in settings]
    budget = Budget(tokens=args.token_budget)
    for lm in lms:
        lm.engine.budget = budget
    return lms


def evaluate_and_print(args: argparse.Namespace, entries: Any, rows: "Selection", lms: list[Any] | None = None) -> None:
    from tocad.evals.harness.evaluate import evaluate, resume_note

    out = args.out or Path("runs", time.strftime("%Y%m%d-%H%M%S-") + secrets.token_hex(4))
    lms = lms or chosen_lms(args)
    if len(rows.rows) < rows.available:
        say(f"A random sample: {len(rows.rows):,} of {rows.available:,} rows. Use --limit N or --limit all for more.")
    with output_kept_clean():
        result = evaluate(entries, rows, lm=lms, repeats=args.repeats, seed=args.seed, out=out)
    print(json.dumps(result.summary, indent=2) if args.json else result.details if args.details else result)
    if problem := result.problem:
        raise DoubtfulScore(problem) if result.summary["complete"] else ToCADError(f"{problem} {resume_note(out)}")


def _one_of(known: Iterable[str], kind: str, choices: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if (name := text.strip().lower()) not in known:
            raise argparse.ArgumentTypeError(f"unknown {kind} {name!r}: choose from {choices}")
        return name

    return read


def _temperature(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (number := float(text)) < math.inf:
            return number
    raise argparse.ArgumentTypeError(f"expected a number from 0 up, not {text!r}")


def json_object(text: str) -> dict[str, Any]:
    try:
        if isinstance(value := json.loads(text), dict):
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("""expected a JSON object, such as '{"top_k": 20}'""")


def _columns(text: str) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in text.split(",")]
    columns = {ours.strip().lower(): theirs for ours, _, theirs in pairs}
    if len(columns) < len(pairs) or not all(theirs.strip() for theirs in columns.values()):
        raise argparse.ArgumentTypeError("expected our names and the data's, once each, as in word=Term,answer=Gold")
    return columns


def _limit(text: str) -> int | str:
    return ALL if text.lower() == ALL else whole_number(1)(text)
