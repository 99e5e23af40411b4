"""Take a word through the stages, and show what the model wrote and how its checks went."""

import argparse
import io
import json
import sys
from typing import Any

from tocad.command import Argv, Parser, exit_with, output_kept_clean
from tocad.data.files.columns import MAX_BYTES, as_text
from tocad.data.files.decoding import decoded
from tocad.data.rows import at
from tocad.data.tasks import Row, data_of
from tocad.errors import ToCADError
from tocad.evals import flags
from tocad.signatures.table import TEXT_TASKS
from tocad.signatures.tasks import BUILT_IN_TASKS, KNOWN_TASKS, is_rule
from tocad.terminal import printable, say
from tocad.text import ANY_CASE, SAME_CASE, checked_input, checked_word, is_letter, is_word

_MOST_LINES = 100_000

_TASK_OF_FLAG = {"delete": "deletion", "insert": "insertion", "substitute": "substitution", "reverse": "reverse"}
_USAGE = "use --delete LETTER, --insert NEW --after LETTER, --substitute LETTER --with NEW, or --reverse"


class _InOrder(argparse.Action):
    """Keeps the edits in the order in which they were given, whatever their flags."""

    def __call__(self, _parser: Any, namespace: Any, value: Any, _flag: str | None = None) -> None:
        namespace.edits = [*namespace.edits, (self.dest, value)]


def main(argv: Argv = None) -> int:
    parser = Parser(
        "edit",
        __doc__,
        "intelligence --insert a --after e",
        "hello --delete l --show-prompts",
        "hello --substitute l --with j --explain",
        "hello --task shift --input places=13",
        "strawberry --task count --target r",
        "banana --delete a --substitute n --with m",
        '"New York" --substitute ne --with fe --ignore-case',
        "- --delete e < words.txt",
    )
    parser.add_argument("word", help="a word or a phrase; or - to read one to a line, and write one answer to a line")
    add = parser.add_argument_group(
        "edits, which are made in the order given; LETTER and NEW may be several letters"
    ).add_argument
    add("--delete", action=_InOrder, metavar="LETTER", help="delete every LETTER")
    add("--insert", action=_InOrder, metavar="NEW", help="insert NEW after every --after letter")
    add("--substitute", action=_InOrder, metavar="LETTER", help="replace every LETTER by the --with letter")
    add(
        "--task",
        action=_InOrder,
        type=flags.task_name([task for task in BUILT_IN_TASKS if data_of(task).truth]),
        help="ours or FILE.py:NAME, with --target, --new and --input",
    )
    add("--reverse", action=_InOrder, nargs=0, help="write the word backwards")
    add("--after", "--target", dest="targets", action="append", default=[], metavar="LETTER")
    add("--with", "--new", dest="news", action="append", default=[], metavar="NEW")
    add("--input", dest="inputs", action="append", default=[], metavar="NAME=VALUE", help="another input of a --task")
    add("--ignore-case", action="store_true", help="match capital and small letters alike")
    parser.set_defaults(edits=[])
    choices = f"{flags.PROGRAM_CHOICES} (default: %(default)s)"
    parser.add_argument("--program", type=flags.program_name, default="tocad-plus", metavar="NAME", help=choices)
    flags.add_shots_flag(parser)
    flags.add_plus_flags(parser)
    flags.add_explain_flag(parser)
    parser.add_argument("--show-prompts", action="store_true", help="print each call's messages and reply")
    parser.add_argument("--json", action="store_true", help="print JSON, with every raw reply")
    flags.add_model_flags(parser)
    return parser.run(_edit, argv)


def _asked_edits(args: argparse.Namespace, *, phrases: bool) -> list[Row]:
    """Each edit takes the next --after or --with that it needs."""
    targets, news, edits = iter(args.targets), iter(args.news), []
    given = {name.strip().lower(): value for name, _, value in (one.partition("=") for one in args.inputs)}
    for flag, value in args.edits:
        task = value if flag == "task" else _TASK_OF_FLAG[flag]
        if not data_of(task).truth:
            raise ToCADError(f"{task} has no plan, so there would be no true answer to show: use `tocad run` with data")
        subject, *takes = KNOWN_TASKS[task].inputs
        if task not in TEXT_TASKS and args.ignore_case and task != "reverse":
            raise ToCADError(f"{task} takes no --ignore-case")
        if phrases and subject == "word" and not is_rule(task):
            raise ToCADError(f"{task} takes single words")
        target = value if flag in ("delete", "substitute") else next(targets, None) if "target" in takes else ""
        new = value if flag == "insert" else next(news, None) if "new" in takes else ""
        if flag != "task" and None in (target, new):
            raise ToCADError(_USAGE)
        inputs = {"target": target, "new": new, **{name: given[name] for name in takes if name in given}}
        edits.append(_edit_row(task, inputs, phrases=phrases, ignore_case=args.ignore_case))
    if unused := given.keys() - {name for edit in edits for name in KNOWN_TASKS[edit["task"]].inputs[1:]}:
        raise ToCADError(f"no --task takes an input called {min(unused)!r}")
    if not edits or any(filter(None, (*targets, *news))):
        raise ToCADError(_USAGE)
    if any(_ends_a_chain(edit) for edit in edits[:-1]):
        raise ToCADError("a count or a verdict is no text to edit, so it must come last")
    return edits


def _ends_a_chain(edit: Row) -> bool:
    return KNOWN_TASKS[edit["task"]].kind in ("number", "verdict")


def _edit_row(task: str, inputs: dict[str, Any], *, phrases: bool, ignore_case: bool) -> Row:
    """With checked inputs, and a stand-in for the text."""
    target, new = inputs["target"], inputs["new"]
    several_letters = not all(map(is_letter, filter(None, (target, new))))
    if task in TEXT_TASKS and target and (phrases or ignore_case or several_letters):
        task, inputs = (
            TEXT_TASKS[task],
            {"item": target, "other": new, "matching": ANY_CASE if ignore_case else SAME_CASE},
        )
    subject, *takes = KNOWN_TASKS[task].inputs
    checked = {name: checked_input(name, inputs.get(name)) for name in takes}
    return {"task": task, "sentence" if phrases and is_rule(task) else subject: "x", **checked}


def _checked_text(text: str) -> str:
    """A word, or words with any gaps between them."""
    for word in text.split() or [text]:
        checked_word(word)
    return checked_input("text", text)


def _input_lines() -> list[str]:
    """All are checked before a model loads. A blank line stays one."""
    if len(content := sys.stdin.buffer.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise ToCADError(f"the input is larger than the limit of {MAX_BYTES // 10**6} MB")
    lines: list[str] = []
    for number, line in enumerate(io.StringIO(decoded("the input", content)[0], newline=None), 1):
        if number > _MOST_LINES:
            raise ToCADError(f"the input has more lines than the limit of {_MOST_LINES:,}")
        with at("the input", f"line {number}"):
            lines.append((text := as_text("word", line)) and _checked_text(text))
    return lines


def _edit(args: argparse.Namespace) -> None:
    if args.explain and args.word == "-":
        raise ToCADError("--explain takes one word or phrase: for many, --json has each one's ledger")
    _asked_edits(args, phrases=False)  # wrong flags are refused before waiting for input
    lines = _input_lines() if args.word == "-" else [_checked_text(args.word)]
    edits = _asked_edits(args, phrases=not all(map(is_word, filter(None, lines))))

    from tocad.evals.editing.chains import run_chains
    from tocad.evals.harness.entry import entries_for, refuse_unused_shots, with_plus_options

    tasks = list({edit["task"] for edit in edits})
    refuse_unused_shots([args.program], args.shots)
    with output_kept_clean():
        entries = entries_for([args.program], tasks, shots=args.shots, seed=args.seed)
    if len(entries := with_plus_options(entries, args.effort, recase=not args.no_recase, max_calls=args.max_calls)) > 1:
        raise ToCADError("`edit` takes one --effort")
    (lm,), words = flags.chosen_lms(args), list(dict.fromkeys(filter(None, lines)))
    with output_kept_clean():
        chains = dict(zip(words, run_chains(entries[0], words, edits, lm), strict=True))
    if args.word == "-":
        _print_lines(args, [chains.get(line) for line in lines], edits)
    else:
        _print_one(args, chains[lines[0]], len(edits))


def _print_one(args: argparse.Namespace, chain: list[Any], edits: int) -> None:
    from tocad.evals.editing.walkthrough import describe_calls, describe_ledger, describe_stages

    if args.json:
        print(json.dumps(_as_json(args, chain, edits), indent=2))
    else:
        parts = (
            (describe_calls(one["calls"]) if args.show_prompts else "")
            + (describe_ledger(one) if args.explain else "")
            + describe_stages(one)
            for one in chain
        )
        print("\n\n".join(parts))
    if len(chain) < edits:
        say(f"warning: edit {len(chain)} left no word for the next")


def _print_lines(args: argparse.Namespace, chains: list[list[Any] | None], edits: list[Row]) -> None:
    unanswered, unverified = [], []
    for number, chain in enumerate(chains, 1):
        answer = chain[-1]["answer"] if chain else ""
        emptied = answer == "" and not _ends_a_chain(edits[-1])  # later edits would leave it empty
        if chain and (answer is None or (len(chain) < len(edits) and not emptied)):
            unanswered.append(number)
            answer = ""
        elif chain and any(record["verified"] is False for record in chain):
            unverified.append(number)
        line = " ".join(printable(answer).splitlines())
        print(json.dumps(chain and _as_json(args, chain, len(edits))) if args.json else line)
    if unverified:
        say(f"warning: {len(unverified):,} answers are not verified, the first on line {unverified[0]}")
    if unanswered:
        raise ToCADError(f"{len(unanswered):,} lines have no answer and are left blank, the first line {unanswered[0]}")


def _as_json(args: argparse.Namespace, chain: list[Any], edits: int) -> Any:
    """A record, or for several edits a list of them."""
    hidden = () if args.show_prompts else ("messages",)
    records = [
        record | {"calls": [{key: call[key] for key in call if key not in hidden} for call in record["calls"]]}
        for record in chain
    ]
    return records if edits > 1 else records[0]


if __name__ == "__main__":
    exit_with(main())
