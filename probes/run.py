"""Look at why a model fails. Each probe writes its numbers (NAME.json) and a figure (NAME.png)."""

import argparse
import json
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from tocad import __version__
from tocad.command import Argv, Parser, exit_with
from tocad.data.letters import letters_of
from tocad.data.tasks import Row, solved_row
from tocad.errors import ToCADError
from tocad.evals import flags
from tocad.files import digest, write_atomically, write_json
from tocad.models.providers import provider_of
from tocad.text import checked_word

FORMAT = 1


class Probe(NamedTuple):
    needs_weights: bool
    words: int
    """By default. 0 for the paper's one example."""
    takes_many: bool = True


PROBES = {
    "spelling": Probe(False, 100),
    "retrieval": Probe(False, 20),
    "distinct": Probe(False, 20),
    "whitespace": Probe(True, 30),
    "attention": Probe(True, 0),
    "next-tokens": Probe(True, 0, takes_many=False),  # `first-token` is its form for many words
    "first-token": Probe(True, 50),
}


def build_parser() -> Parser:
    parser = Parser(
        "probe", __doc__, "spelling --limit 200", "attention --word anxious --target x", "retrieval --model openai/NAME"
    )
    add = parser.add_argument
    add("name", choices=list(PROBES), type=str.lower, help="the last four need local weights")
    add("--word", help="probe this word instead of a sample")
    add("--target", metavar="LETTER", help="the letter to delete from --word (default: its second)")
    add("--data", metavar="cute|PATH", help="where the words come from (default: generated words)")
    add("--words", default="frequent", metavar="SOURCE", help="as in `tocad run`")
    add("--limit", type=flags.whole_number(1), metavar="N", help="how many words (default: 1 to 100, by probe)")
    add("--out", type=Path, default=Path("runs", "probes"), metavar="FOLDER", help="default: %(default)s")
    add("--json", action="store_true", help="print the numbers as JSON")
    flags.add_model_flags(parser)
    return parser


def run(args: argparse.Namespace, lms: list[Any] | None = None) -> None:
    probe = PROBES[args.name]
    if probe.needs_weights and provider_of(args.model):
        raise ToCADError(f"the {args.name} probe needs local weights: give --model a Hugging Face id or a folder")
    rows = _rows(args)
    args.out.mkdir(parents=True, exist_ok=True)
    numbers, picture = args.out / f"{args.name}.json", args.out / f"{args.name}.png"
    earlier = _result_in(numbers)
    if earlier is None and (theirs := [path for path in (numbers, picture) if path.exists()]):
        raise ToCADError(f"{theirs[0]} is not a probe's result, and would be lost: use another --out")
    (lm,) = lms or flags.chosen_lms(args)

    from tocad.models.describe import model_record
    from tocad.probes.figures import as_png
    from tocad.probes.setting import Setting

    stamp = {"format": FORMAT, "probe": args.name, "model": model_record(lm), "n": len(rows), "rows": digest(rows)}
    stamp["version"] = __version__
    # The probes that only ask questions are run again, from the reply cache where that may be used.
    reusable = probe.needs_weights and flags.uses_cache(args, lm.model) and picture.is_file()
    result = earlier if reusable and earlier and earlier.items() >= stamp.items() else None
    if result is None:
        module = import_module(f"tocad.probes.{'internals' if probe.needs_weights else 'behaviour'}")
        finding = getattr(module, args.name.replace("-", "_"))(Setting(lm, rows))
        figure = as_png(finding.figure, finding.title, f"{lm.model}, n = {len(rows)}")
        result = {**stamp, "headline": finding.headline, "numbers": finding.numbers}
        picture.unlink(missing_ok=True)  # an old figure must never stand beside new numbers
        write_json(numbers, result)
        write_atomically(picture, figure)
    print(json.dumps(result, indent=2) if args.json else f"{result['headline']}\nSaved {numbers} and {picture}")


def _rows(args: argparse.Namespace) -> list[Row]:
    from tocad.data.load import as_dataset, load_split
    from tocad.data.sampling import sample

    if args.word is not None:
        return [
            solved_row(
                "deletion", {"word": args.word, "target": args.target or letters_of(checked_word(args.word))[:2][-1]}
            )
        ]
    if args.target:
        raise ToCADError("--target goes with --word")
    probe = PROBES[args.name]
    limit = args.limit or probe.words
    if not limit or not probe.takes_many:
        return [solved_row("deletion", {"word": "information", "target": "f"})]  # the paper's example
    rows = load_split(args.data, tasks=["deletion"], words=args.words, seed=args.seed).to_list()
    distinct = list({row["word"]: row for row in rows}.values())
    return list(sample(as_dataset(distinct), limit, args.seed))


def _result_in(path: Path) -> dict[str, Any] | None:
    try:
        result: dict[str, Any] = json.loads(path.read_bytes())
        return result if result["probe"] == path.stem and "headline" in result else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def main(argv: Argv = None) -> int:
    return build_parser().run(run, argv)


if __name__ == "__main__":
    exit_with(main())
