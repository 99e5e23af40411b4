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
    flags.add_explain_flag(parser)
    flags.add_plus_flags(parser)
    flags.add_model_flags(parser)
    return parser.run(_ask, argv)


def _ask(args: argparse.Namespace) -> None:
    row = {"task": "question", "question": checked_input("question", " ".join(args.question).strip()), "answer": ""}

    from tocad.evals.editing.walkthrough import describe_ledger
    from tocad.evals.harness.entry import Entry, with_plus_options
    from tocad.evals.harness.scoring import score_in_memory
    from tocad.programs.ask import Ask

    entries = [Entry("ask", Ask(), 0)]
    if (entries := with_plus_options(entries, args.effort, recase=not args.no_recase, max_calls=args.max_calls))[1:]:
        raise ToCADError("`ask` takes one --effort")
    (record,), _ = score_in_memory(entries, [row], *flags.chosen_lms(args))
    if args.explain and not args.json:
        print(describe_ledger(record), end="")
    if record["answer"] is None:
        if args.max_calls and len(record["calls"]) >= args.max_calls:
            raise ToCADError(f"--max-calls {args.max_calls} was spent before there was any answer: raise it")
        raise ToCADError(f"the model gave no answer: its reply was {record['status'].replace('_', ' ')}")
    understood, verified = record["stages"]["understood"], record["verified"]
    if args.json:
        shown = {"answer": record["answer"], "understood": understood, "verified": verified}
        print(json.dumps(shown | ({"ledger": record["ledger"]} if args.explain else {}), indent=2))
        return
    lines = [["understood", step, ""] for step in understood or ["as no task of ours, and answered directly"]]
    print(aligned([*lines, ["answer", record["answer"] or '""', "verified" if verified else "not verified"]]))


if __name__ == "__main__":
    exit_with(main())
