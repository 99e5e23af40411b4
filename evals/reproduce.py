"""Make every table and figure of the paper for one model. Run it again to resume; finished parts are reused."""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

from tocad.command import Argv, Parser, exit_with
from tocad.errors import DoubtfulScore
from tocad.evals import flags, run, stages
from tocad.evals.report.command import write_report
from tocad.models.providers import provider_of
from tocad.probes import run as probes
from tocad.terminal import say

_CALLS_PER_ROW = {"tocad-plus": 14, "tocad": 3, "fs4": 1, "fs1": 1}


class Part(NamedTuple):
    folder: str
    command: Any
    argv: list[str]
    calls: int


def main(argv: Argv = None) -> int:
    parser = Parser("reproduce", __doc__, "--limit 5", "--model openai/gpt-6-luna --limit 1000 --slow-limit 1000")
    add, count = parser.add_argument, flags.whole_number(1)
    add("--data", default="cute", metavar="cute|PATH", help="default: %(default)s")
    add("--limit", type=count, default=100, metavar="N", help="rows per task for the short programs (default: 100)")
    add("--slow-limit", type=count, metavar="N", help="for cot, Table 2 and the probes (default: a tenth of --limit)")
    add("--out", type=Path, default=Path("runs", "reproduce"), metavar="FOLDER", help="default: %(default)s")
    add("--dry-run", action="store_true", help="show the plan and the estimate, and stop")
    add(
        "--shots",
        type=flags.whole_number(0, 4),
        metavar="N",
        help="demos per stage for tocad (default: 4; the paper: 0)",
    )
    flags.add_model_flags(parser)
    return parser.run(_reproduce, argv)


def _plan(args: argparse.Namespace) -> list[Part]:
    """A folder's name holds its size, so a quick pass and a full one can share --out."""
    limit, slow = args.limit, args.slow_limit or max(1, args.limit // 10)
    programs = ["--program", *_CALLS_PER_ROW, "--limit", str(limit)]
    suffix = ""
    if args.shots is not None:
        programs, suffix = [*programs, "--shots", str(args.shots)], f"-shots-{args.shots}"
    parts = [
        Part(f"programs-{limit}{suffix}", run, programs, 3 * limit * sum(_CALLS_PER_ROW.values())),
        Part(f"cot-{slow}", run, ["--program", "cot", "--limit", str(slow)], 3 * slow),
        Part(f"stages-{slow}", stages, ["--limit", str(slow)], 3 * slow * 12),
    ]
    # The letter probes ask the same 26 questions about each word.
    words = {"retrieval": slow, "distinct": slow, "whitespace": 2 * slow}
    calls = {"spelling": 5 * slow, "retrieval": 26 * slow}
    has_weights = not provider_of(args.model)
    for name, probe in probes.PROBES.items():
        if has_weights or not probe.needs_weights:
            argv = [name, "--limit", str(words.get(name, 5 * slow))] if probe.words else [name]
            parts.append(Part(f"probes-{slow}", probes, argv, calls.get(name, 0)))
    if has_weights:  # the paper maps attention for a second word too
        parts.append(Part("probes-anxious", probes, ["attention", "--word", "anxious", "--target", "x"], 0))
    return parts


def _reproduce(args: argparse.Namespace) -> None:
    from tocad.data.load import load_split

    parts = _plan(args)
    for part in parts:
        say(f"  {part.folder}: {' '.join(part.argv)}" + (f" (about {part.calls:,} calls)" if part.calls else ""))
    say(f"About {sum(part.calls for part in parts):,} calls in all, less what is finished or cached.")
    if provider_of(args.model):
        say("The probes that need local weights are left out.")
    if args.dry_run:
        return
    load_split(args.data)  # bad data fails before the model loads
    lms = flags.chosen_lms(args)
    shared = [f"--data={args.data}", f"--model={args.model}", f"--seed={args.seed}"]
    doubts = []
    for part in parts:
        own = part.command.build_parser().parse_args([*part.argv, *shared, f"--out={args.out / part.folder}"])
        try:
            part.command.run(own, lms)
        except DoubtfulScore as doubt:  # the other parts are still worth having
            doubts.append(doubt)
    write_report(list(dict.fromkeys(args.out / part.folder for part in parts)), args.out / "report")
    if doubts:
        raise doubts[0]


if __name__ == "__main__":
    exit_with(main())
