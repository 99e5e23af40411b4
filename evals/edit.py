"""Take one word through the stages, and show what the model wrote and how its checks went."""

import argparse
import json

from tocad.command import Argv, Parser, exit_with
from tocad.data.tasks import TASKS, Row, solved_row
from tocad.errors import ToCADError
from tocad.evals import flags


def main(argv: Argv = None) -> int:
    parser = Parser(
        "edit",
        __doc__,
        "intelligence --insert a --after e",
        "hello --delete l --show-prompts",
        "hello --substitute l --with j",
        "strawberry --task count --target r",
    )
    parser.add_argument("word")
    action = parser.add_mutually_exclusive_group(required=True).add_argument
    action("--delete", metavar="LETTER", help="delete every LETTER")
    action("--insert", metavar="NEW", help="insert NEW after every --after letter")
    action("--substitute", metavar="LETTER", help="replace every LETTER by the --with letter")
    action("--task", choices=list(TASKS), type=str.lower, help="any task, with --target and --new")
    parser.add_argument("--after", "--target", dest="target", metavar="LETTER")
    parser.add_argument("--with", "--new", dest="new", metavar="NEW")
    choices = f"{flags.PROGRAM_CHOICES} (default: %(default)s)"
    parser.add_argument("--program", type=flags.program_name, default="tocad-plus", metavar="NAME", help=choices)
    flags.add_shots_flag(parser)
    flags.add_plus_flags(parser)
    parser.add_argument("--show-prompts", action="store_true", help="print each call's messages and reply")
    parser.add_argument("--json", action="store_true", help="print JSON, with every raw reply")
    flags.add_model_flags(parser)
    return parser.run(_edit, argv)


def _asked_row(args: argparse.Namespace) -> Row:
    if args.task:
        task, target, new = args.task, args.target, args.new
    elif args.insert is not None and args.target is not None and args.new is None:
        task, target, new = "insertion", args.target, args.insert
    elif args.substitute is not None and args.new is not None and args.target is None:
        task, target, new = "substitution", args.substitute, args.new
    elif args.delete is not None and args.target is None and args.new is None:
        task, target, new = "deletion", args.delete, None
    else:
        raise ToCADError("use --delete LETTER, --insert NEW --after LETTER, or --substitute LETTER --with NEW")
    return solved_row(task, {"word": args.word, "target": target, "new": new})


def _edit(args: argparse.Namespace) -> None:
    row = _asked_row(args)

    from tocad.evals.harness.dispatch import score_in_memory
    from tocad.evals.harness.lookup import entries_for, with_plus_options
    from tocad.evals.harness.walkthrough import describe_calls, describe_stages
    from tocad.models.call_log import messages_of

    entries = entries_for([args.program], [row["task"]], shots=args.shots, seed=args.seed)
    if len(entries := with_plus_options(entries, args.effort, recase=not args.no_recase)) > 1:
        raise ToCADError("`edit` takes one --effort")
    (lm,) = flags.chosen_lms(args)
    (record,), prompts = score_in_memory(entries, [row], lm)
    if args.show_prompts:
        record["calls"] = [{**call, "messages": messages_of(call, prompts)} for call in record["calls"]]
    if args.json:
        print(json.dumps(record, indent=2))
    else:
        print((describe_calls(record["calls"]) if args.show_prompts else "") + describe_stages(record))


if __name__ == "__main__":
    exit_with(main())
