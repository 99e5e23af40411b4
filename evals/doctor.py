"""Check that a model works here: its device or server, its speed, and one word through the stages."""

import argparse
import json

from tocad.command import Argv, Parser, exit_with
from tocad.errors import ToCADError
from tocad.evals import flags


def main(argv: Argv = None) -> int:
    parser = Parser("doctor", __doc__, "", "--model openai/NAME --base-url http://localhost:8000/v1 --json")
    parser.add_argument("--json", action="store_true", help="print JSON, to attach to a bug report; it holds no key")
    flags.add_model_flags(parser)
    return parser.run(_doctor, argv)


def _doctor(args: argparse.Namespace) -> None:
    (settings,) = flags.model_settings(args)

    from tocad.evals.checkup.examine import examine

    report = examine(settings, args.token_budget)
    print(json.dumps(report.as_json(), indent=2) if args.json else report)
    if failed := report.failed:
        raise ToCADError(f"these checks failed: {', '.join(failed)}")


if __name__ == "__main__":
    exit_with(main())
