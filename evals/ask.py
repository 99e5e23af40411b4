"""Answer a request in plain words, and show how the model understood it."""

import argparse
import json
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tocad.command import Argv, Parser, exit_with, output_kept_clean
from tocad.errors import ToCADError
from tocad.evals import flags
from tocad.signatures.tasks import BUILT_IN_TASKS
from tocad.terminal import aligned
from tocad.text import checked_input

if TYPE_CHECKING:
    from tocad.evals.harness.entry import Entry


def main(argv: Argv = None) -> int:
    parser = Parser(
        "ask",
        __doc__,
        '"How many r\'s are in strawberry?"',
        '"Sort these by length: turtle, ox, camel" --program pot',
        '"What is apple in Pig Latin?" --task my_file.py:PIG_LATIN',
    )
    parser.add_argument("question", nargs="+")
    programs = f"{flags.PROGRAM_CHOICES} (default: tocad-plus)"
    parser.add_argument("--program", type=flags.program_name, default="tocad-plus", metavar="NAME", help=programs)
    tasks = "your own tasks and rules that the plan may call, as FILE.py:NAME"
    flags.add_names(parser, "--task", flags.task_name(BUILT_IN_TASKS), tasks)
    parser.add_argument("--json", action="store_true", help="print JSON")
    flags.add_explain_flag(parser)
    flags.add_plus_flags(parser)
    flags.add_samples_flag(parser)
    flags.add_model_flags(parser)
    return parser.run(_ask, argv)


def _ask(args: argparse.Namespace) -> None:
    row = {"task": "question", "question": checked_input("question", " ".join(args.question).strip()), "answer": ""}

    from tocad.evals.editing.walkthrough import describe_ledger
    from tocad.evals.harness.scoring import score_in_memory
    from tocad.programs.running.ledger import Ledger

    with output_kept_clean():
        (record,), _ = score_in_memory([entry := _entry_for(args)], [row], *flags.chosen_lms(args))
    if args.explain and not args.json:
        print(describe_ledger(record), end="")
    if record["answer"] is None:
        if args.max_calls and len(record["calls"]) >= args.max_calls:
            raise ToCADError(f"--max-calls {args.max_calls} was spent before there was any answer: raise it")
        raise ToCADError(f"the model gave no answer: its reply was {record['status'].replace('_', ' ')}")
    understood, reason = record["stages"].get("understood", []), record["stages"].get("reason")
    in_doubt = [] if reason else Ledger(record.get("ledger", [])).in_doubt()
    if args.json:
        shown: dict[str, Any] = {"answer": record["answer"], "understood": understood, "reason": reason}
        shown |= {"verified": record["verified"], "in_doubt": in_doubt}
        shown |= {"ledger": record.get("ledger", [])} if args.explain else {}
        print(json.dumps(shown, indent=2))
        return
    verdict = ("verified" if record["verified"] else "not verified") + (", uses Python" if entry.uses_python else "")
    lines = [["" if place else "understood", line] for place, line in enumerate(understood)]
    lines += [["no plan", f"{reason}; so the model answered directly"]] if reason else []
    answer = record["answer"] or '""'
    lines += [["answer", f"{answer}  ({verdict})"]]
    print(aligned([*lines, *(["" if place else "in doubt", text] for place, text in enumerate(in_doubt))]))


def _entry_for(args: argparse.Namespace) -> "Entry":
    from tocad.evals.harness.entry import entries_for, with_plus_options, with_samples
    from tocad.programs.ask import Ask
    from tocad.programs.solver import Solver

    entries = with_samples(entries_for(args.program, []), args.samples)
    entry, *others = with_plus_options(entries, args.effort, recase=not args.no_recase, max_calls=args.max_calls)
    if others:
        raise ToCADError("`ask` takes one --effort")
    if not args.task:
        return entry
    if not isinstance(editor := entry.program.editor if isinstance(entry.program, Ask) else entry.program, Solver):
        raise ToCADError(f"--task applies to tocad, tocad-plus and pot: {entry.name} writes no plan")
    return replace(entry, program=Ask(editor, tasks=args.task))


if __name__ == "__main__":
    exit_with(main())
