"""Writes `data/prose.csv`, the rows of `--data prose`: python -m scripts.list_passages BOOK

BOOK is `289-0.txt` from Project Gutenberg: The Wind in the Willows, by Kenneth Grahame (1908), in the public domain.
"""

import csv
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random

SHORTEST, LONGEST, PASSAGES = 1000, 1100, 60
_SENTENCE_END = re.compile(r"(?<!\bMr)[.!?][’”]?(?=\s)")


def runs_of_prose(book: str) -> Iterator[str]:
    """Paragraphs in a row, each on one line. A heading or a verse ends a run."""
    run: list[str] = []
    for paragraph in re.split(r"\n{2,}", book[book.index("I. THE RIVER BANK") : book.index("End of Project")]):
        if paragraph.isupper() or paragraph.startswith(" "):
            yield "\n\n".join(run)
            run = []
        else:
            run.append(" ".join(paragraph.split()))


def passages_in(text: str) -> Iterator[str]:
    """Whole sentences. No two passages overlap."""
    while end := _SENTENCE_END.search(text + "\n", SHORTEST - 1):
        passage, text = text[: end.end()], text[end.end() :].lstrip()
        if len(passage) <= LONGEST:
            yield passage


def main(book: str) -> None:
    chance, runs = Random(0), runs_of_prose(Path(book).read_text("utf-8"))
    passages = chance.sample([passage for run in runs for passage in passages_in(run)], PASSAGES)
    with (Path(__file__).parents[1] / "data/prose.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["task", "places", "sentence"])
        writer.writerows(["shift", chance.randint(1, 25), passage] for passage in passages)


if __name__ == "__main__":
    main(*sys.argv[1:])
