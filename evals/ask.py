"""Answer a request in plain words, and show how the model understood it."""

import argparse
import json

from tocad.command import Argv, Parser, exit_with
from tocad.errors import ToCADError
from tocad.evals import flags
from tocad.terminal import aligned
from tocad.text import checked_input


def main(argv: Argv = None) -> int:
    parser = Parser("ask", __doc__, '"How many r\'s are in strawberry?"', '"Drop each e from cheese, then reverse it"')
    parser.add_argument("question", nargs="+")
    parser.add_argument("--json", action="store_true", help="print JSON")
    flags.add_model_flags(parser)
    return parser.run(_ask, argv)


def _ask(args: argparse.Namespace) -> None:
    row = {"task": "question", "question": checked_input("question", " ".join(args.question).strip()), "answer": ""}

    from tocad.evals.harness.entry import Entry
    from tocad.evals.harness.scoring import score_in_memory
    from tocad.programs.ask import Ask

    (record,), _ = score_in_memory([Entry("ask", Ask(), 0)], [row], *flags.chosen_lms(args))
    if record["answer"] is None:
        raise ToCADError(f"the model gave no answer: its reply was {record['status'].replace('_', ' ')}")
    understood, verified = record["stages"]["understood"], record["verified"]
    if args.json:
        print(json.dumps({"answer": record["answer"], "understood": understood, "verified": verified}, indent=2))
        return
    lines = [["understood", step, ""] for step in understood or ["as no task of ours, and answered directly"]]
    print(aligned([*lines, ["answer", record["answer"] or '""', "verified" if verified else "not verified"]]))


if __name__ == "__main__":
    exit_with(main())
