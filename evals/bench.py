"""Run the same programs and dev rows on several engines, and compare their speed and accuracy."""

import argparse
import json
from pathlib import Path

from tocad.command import Argv, Parser, exit_with
from tocad.evals import flags
from tocad.extras import need_local_extra
from tocad.models.settings import DTYPES

_RIVALS = ("single", "padded", "continuous")


def main(argv: Argv = None) -> int:
    parser = Parser("bench", __doc__, "", "--base-url http://localhost:8080/v1", "--dtype int8 --program tocad-plus")
    add, count = parser.add_argument, flags.whole_number(1)
    add("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct", help="a local model (default: %(default)s)")
    programs = f"{flags.PROGRAM_CHOICES} (default: tocad fs4)"
    add("--program", type=flags.program_name, nargs="+", default=["tocad", "fs4"], metavar="NAME", help=programs)
    add("--dtype", choices=DTYPES, default="float32", help="default: float32; beside int8, the others take their best")
    add("--limit", type=count, default=6, metavar="N", help="words per task; each runs every program (default: 6)")
    add("--slow-limit", type=count, default=2, metavar="N", help="the same, for the two `generate`s (default: 2)")
    add("--batch-sizes", type=count, nargs="+", default=[4, 12], metavar="N", help="to try for padded batches")
    add("--against", nargs="*", choices=_RIVALS, default=_RIVALS, help="transformers' ways to compare (default: all)")
    add("--base-url", nargs="+", default=[], metavar="URL", help="servers with the same weights, to measure too")
    add("--concurrency", type=count, nargs="+", default=[16], metavar="N", help="calls at once to each (default: 16)")
    add("--openvino", type=Path, metavar="FOLDER", help="the model as optimum-cli exports it, to measure too")
    tried = "OpenVINO's scheduler settings and device properties; each object is measured"
    add("--openvino-settings", type=flags.json_object, nargs="+", default=[], metavar="JSON", help=tried)
    add("--seed", type=flags.whole_number(0), default=0)
    add("--json", action="store_true", help="print JSON instead of a table")
    return parser.run(_bench, argv)


def _bench(args: argparse.Namespace) -> None:
    need_local_extra()

    from tocad.evals.speed.benchmark import BenchSettings, measure
    from tocad.evals.speed.table import describe_report

    report = measure(BenchSettings(**{name: value for name, value in vars(args).items() if name != "json"}))
    print(json.dumps(report, indent=2) if args.json else describe_report(report))


if __name__ == "__main__":
    exit_with(main())
