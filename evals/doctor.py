"""Check that a model works here: its device or server, its speed, and how far `verified` holds on it."""

import argparse
import json

from tocad.command import Argv, Parser, exit_with
from tocad.errors import ToCADError
from tocad.evals import flags


def main(argv: Argv = None) -> int:
    parser = Parser("doctor", __doc__, "", "--model openai/NAME --base-url http://localhost:8000/v1 --json")
    parser.add_argument("--json", action="store_true", help="print JSON, to attach to a bug report; it holds no key")
    on_trust = "how many dev rows test `verified`; 0 skips that (default: %(default)s)"
    parser.add_argument("--rows", type=flags.whole_number(0, 300), default=24, metavar="N", help=on_trust)
    on_words = "in place of that test, spell as many words of a language, such as zh"
    parser.add_argument("--words", metavar="LANG", help=on_words)
    flags.add_model_flags(parser)
    return parser.run(_doctor, argv)


def _doctor(args: argparse.Namespace) -> None:
    (settings,) = flags.model_settings(args)
    if args.words and not args.rows:
        raise ToCADError("--words needs rows to try, so it cannot go with --rows 0")

    from tocad.evals.checkup.examine import examine

    report = examine(settings, args.token_budget, args.rows, args.words)
    print(json.dumps(report.as_json(), indent=2) if args.json else report)
    if failed := report.failed:
        raise ToCADError(f"these checks failed: {', '.join(failed)}")


if __name__ == "__main__":
    exit_with(main())
