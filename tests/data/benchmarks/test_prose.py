import codecs

import pytest

from scripts.list_passages import passages_in, runs_of_prose
from tocad import ToCADError, load_dataset
from tocad.data.load import load_split
from tocad.data.tasks import solved_row


def test_each_passage_has_a_thousand_characters_and_keeps_all_but_its_letters(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "prose").mkdir()  # a user's folder of that name is given as ./prose
    rows = load_dataset("Prose", tasks=["all"])["test"].to_list()
    assert len(rows) == 60 and any("\n\n" in row["sentence"] for row in rows)
    for row in rows:
        assert 1000 <= len(row["sentence"]) <= 1100
        assert all((old == new) != old.isalpha() for old, new in zip(row["sentence"], row["answer"], strict=True))
        assert solved_row("shift", row | {"places": "13", "answer": ""})["answer"] == codecs.encode(
            row["sentence"], "rot13"
        )


def test_its_parts_share_no_passage():
    parts = [{row["sentence"] for row in load_split("prose", split=one)} for one in ("train", "dev", "held-out")]
    assert sum(map(len, parts)) == len(set().union(*parts)) == 60


def test_it_has_only_shifts():
    with pytest.raises(ToCADError, match="prose has no deletion rows"):
        load_dataset("prose", tasks=["deletion"])


def test_passages_are_whole_sentences_from_paragraphs_in_a_row():
    sentence = "Mr. Toad said\n‘so.’ "
    book = f"I. THE RIVER BANK\n\n{sentence * 30}\n\n{sentence * 30}\n\n  A verse.\n\nEnd of Project"
    (passage,) = (passage for run in runs_of_prose(book) for passage in passages_in(run))
    assert passage.split("\n\n") == [" ".join(["Mr. Toad said ‘so.’"] * times) for times in (30, 21)]
