"""Take one word through the stages, and show what the model wrote and how its checks went."""

import argparse
import json
from typing import Any

from tocad.command import Argv, Parser, exit_with
from tocad.data.tasks import TASKS, Row, make_row
from tocad.errors import ToCADError
from tocad.evals import flags
from tocad.programs.table import PROGRAMS, build_program


def main(argv: Argv = None) -> int:
    parser = Parser(
        "edit",
        __doc__,
        "intelligence --insert a --after e",
        "hello --delete l",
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
    parser.add_argument("--program", choices=list(PROGRAMS), default="tocad-plus", help="default: %(default)s")
    parser.add_argument("--json", action="store_true", help="print JSON, with every raw reply")
    flags.add_model_flags(parser)
    return parser.run(_edit, argv)


def _asked_row(args: argparse.Namespace) -> Row:
    if args.task:
        return make_row(args.word, args.task, args.target, args.new or "")
    if args.insert is not None and args.target is not None and args.new is None:
        return make_row(args.word, "insertion", args.target, args.insert)
    if args.substitute is not None and args.new is not None and args.target is None:
        return make_row(args.word, "substitution", args.substitute, args.new)
    if args.delete is not None and args.target is None and args.new is None:
        return make_row(args.word, "deletion", args.delete)
    raise ToCADError("use --delete LETTER, --insert NEW --after LETTER, or --substitute LETTER --with NEW")


def _edit(args: argparse.Namespace) -> None:
    row = _asked_row(args)
    lm = flags.chosen_lm(args)

    from tocad.evals.scoring import score_in_memory
    from tocad.evals.trials import Trial

    trial = Trial(args.program, build_program(args.program), PROGRAMS[args.program].shots)
    (record,) = score_in_memory([trial], [row], lm)
    print(json.dumps(record, indent=2) if args.json else _describe(record))


def _describe(record: dict[str, Any]) -> str:
    from tocad.evals.summary import aligned

    stages, checks = record["stages"], record["stages"].get("checks", {})

    def line(stage: str, value: list[str] | str | None) -> list[str]:
        text = " ".join(value) if isinstance(value, list) else value
        verdict = {True: "check agreed", False: "check disagreed", None: ""}[checks.get(stage)]
        return [stage, "(no readable reply)" if text is None else _printable(text) or '""', verdict]

    table = [["word", record["word"], ""]]
    if "letters" in stages:
        table += [line("atomize", stages["letters"]), line("manipulate", stages["edited"])]
        table += [line("reconstruct", record["answer"])]
    verified = {True: "verified", False: "not verified", None: ""}[record["verified"]]
    table += [[*line("answer", record["answer"])[:2], verified]]
    table += [["true answer", record["expected"] or '""', "match" if record["correct"] else "no match"]]
    return aligned(table)


def _printable(text: str) -> str:
    """A reply must not send control codes to the terminal."""
    return "".join(repr(char)[1:-1] if char < " " or "\x7f" <= char <= "\x9f" else char for char in text)


if __name__ == "__main__":
    exit_with(main())
