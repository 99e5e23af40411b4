"""Flags that mean the same in every command, and what they load. Nothing slow is imported here."""

import argparse
import math
import os
from collections.abc import Callable, Iterable
from typing import Any

from tocad.data.tasks import TASKS, Row
from tocad.errors import ToCADError
from tocad.models.names import API_PREFIX, DEFAULT_MODEL, DTYPES

ALL = "all"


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


def add_names(parser: Any, flag: str, known: Iterable[str], help_text: str) -> None:
    """A flag that takes names between spaces or commas, or is repeated."""
    names = list(known)

    class Collect(argparse.Action):
        def __call__(self, _parser: Any, namespace: Any, values: Any, _flag: str | None = None) -> None:
            given = [name.strip().lower() for value in values for name in value.split(",")]
            if unknown := [name for name in given if name not in names]:
                raise argparse.ArgumentError(
                    self, f"unknown {self.dest} {unknown[0]!r}: choose from {', '.join(names)}"
                )
            setattr(namespace, self.dest, list(dict.fromkeys([*(getattr(namespace, self.dest) or ()), *given])))

    parser.add_argument(flag, nargs="+", action=Collect, metavar="NAME", help=f"{', '.join(names)} ({help_text})")


def add_model_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument
    add("--model", default=DEFAULT_MODEL, help="a Hugging Face id, a folder, or openai/NAME (default: %(default)s)")
    add("--dtype", choices=DTYPES, default="auto", help="for a local model (default: from the hardware)")
    add("--base-url", metavar="URL", help="an OpenAI-compatible server, such as http://localhost:8000/v1")
    add("--api-key-env", metavar="VARIABLE", help="send the key in this environment variable to the server")
    add("--timeout", type=positive, default=300, metavar="SECONDS", help="for one server call (default: 300)")
    add("--concurrency", type=whole_number(1, 1024), metavar="N", help="rows at once (default: 16; locally 128+)")
    add("--token-budget", type=whole_number(1), metavar="N", help="stop before this command spends more tokens")
    add("--no-cache", action="store_true", help="neither read nor write the reply cache")
    add("--seed", type=whole_number(0), default=0, help="for rows, samples and optimizers (default: 0)")


def add_task_flag(parser: Any) -> None:
    add_names(parser, "--task", TASKS, "default: the first three, or a file's own")


def add_data_flags(parser: argparse.ArgumentParser, *, limit: str, split: str = "test") -> None:
    group = parser.add_argument_group("data")
    add_task_flag(group)
    add = group.add_argument
    add("--data", metavar="cute|PATH", help="the paper's test set, or a file or folder (default: generated words)")
    add("--words", default="frequent", metavar="SOURCE", help="frequent (default), long, repeated, random, de, fr, ...")
    add("--split", choices=("train", "dev", "test"), help=f"of the generated words (default: {split})")
    add("--limit", type=_limit, metavar="N|all", help=f"random rows per task (default: {limit})")
    parser.set_defaults(default_split=split)


def add_output_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--out", metavar="FOLDER", help="where the run is kept; the same folder resumes it (default: under runs/)")
    add("--json", action="store_true", help="print the summary as JSON instead of a table")
    add("--price", nargs=2, type=positive, metavar=("IN", "OUT"), help="dollars per million tokens, to show cost")


def chosen_rows(args: argparse.Namespace, default_limit: int | None) -> tuple[list[Row], dict[str, Any]]:
    """The sampled rows, and where they came from."""
    from tocad.data.splits import load_rows, sample

    split = args.split or ("test" if args.data else args.default_split)
    everything = load_rows(args.data, tasks=args.task, words=args.words, split=split, seed=args.seed)
    rows = sample(everything, None if args.limit == ALL else args.limit or default_limit, args.seed)
    return rows, {"source": args.data or f"{args.words} words, {split} split", "available": len(everything)}


def chosen_lm(args: argparse.Namespace) -> Any:
    key = os.environ.get(args.api_key_env or "")
    if args.api_key_env and not key:  # not echoed: people paste the key itself here
        raise ToCADError("--api-key-env names an environment variable that is not set")
    if args.api_key_env and not args.model.startswith(API_PREFIX):
        raise ToCADError(f"--api-key-env is for servers: use --model {API_PREFIX}NAME")

    from tocad.models.load import load_lm
    from tocad.models.meter import Budget

    lm = load_lm(
        args.model,
        dtype=args.dtype,
        base_url=args.base_url,
        api_key=key,
        timeout=args.timeout,
        seed=args.seed,
        cache=not args.no_cache,
    )
    lm.engine.budget = Budget(tokens=args.token_budget)
    if args.concurrency:
        lm.engine.inner.concurrency = args.concurrency
    return lm


def _limit(text: str) -> int | str:
    return ALL if text.lower() == ALL else whole_number(1)(text)
