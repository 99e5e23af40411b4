"""Every kind of file gives the rows that the clean CSV gives."""

import datetime
import gzip
import json
from pathlib import Path

import datasets
import openpyxl
import pyarrow
import pyarrow.feather
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.conftest import saved_rows
from tests.data.files.test_files import CLEAN, ROWS, read
from tests.support.rows import load_rows
from tocad import ToCADError
from tocad.data import load
from tocad.data.sampling import chosen_places, sample
from tocad.files import digest

TABLE = [list(ROWS[0]), *(list(row.values()) for row in ROWS)]


def save_workbook(name, *sheets):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"s{number}")
        for row in rows:
            sheet.append(row)
    book.save(name)


def dataset(rows=ROWS):
    return datasets.Dataset.from_list(rows)


WRITERS = {
    "rows.parquet": lambda name: dataset().to_parquet(name),
    "rows.feather": lambda name: pyarrow.feather.write_feather(pyarrow.Table.from_pylist(ROWS), name),
    "saved/data-00000-of-00001.arrow": lambda _: dataset().save_to_disk("saved"),
    "saved": lambda name: dataset().save_to_disk(name),
    "splits": lambda name: datasets.DatasetDict(train=dataset(ROWS[:1]), test=dataset()).save_to_disk(name),
    "only-train": lambda name: datasets.DatasetDict(train=dataset()).save_to_disk(name),
    "rows.json": lambda name: Path(name).write_text(json.dumps(ROWS, indent=2)),
    "array.txt": lambda name: Path(name).write_text(json.dumps(ROWS)),
    "rows.csv.gz": lambda name: Path(name).write_bytes(gzip.compress(CLEAN.encode())),
    "rows.jsonl.gz": lambda name: dataset().to_json(name, compression="gzip"),
    "rows.xlsx": lambda name: save_workbook(name, [["Some notes"]], [["My words"], [], *TABLE, [], [" "]]),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format(name):
    WRITERS[name](name)
    assert load_rows(name) == ROWS


@pytest.mark.parametrize("name", ["rows.parquet", "rows.feather", "rows.json", "rows.csv.gz", "rows.xlsx"])
def test_a_file_that_was_cut_short_is_refused(name):
    WRITERS[name](name)
    Path(name).write_bytes(Path(name).read_bytes()[:-20])
    with pytest.raises(ToCADError, match=name):
        load_rows(name)


def test_a_saved_datasets_split_can_be_chosen():
    datasets.DatasetDict(train=dataset(ROWS[:1]), validation=dataset(ROWS[1:])).save_to_disk("splits")
    assert (load_rows("splits", split="train"), load_rows("splits", split="dev")) == (ROWS[:1], ROWS[1:])
    with pytest.raises(ToCADError, match="no test split, only train, validation"):
        load_rows("splits")


def test_only_a_name_that_cannot_be_a_path_goes_to_the_hub(monkeypatch):
    asked = []
    monkeypatch.setattr(
        datasets, "load_dataset", lambda name: asked.append(name) or datasets.DatasetDict(test=dataset())
    )
    assert load_rows("someone/words") == ROWS
    Path("here").mkdir()
    for path in ("here/words", "elsewhere/words.csv", "words"):
        with pytest.raises(ToCADError, match="cannot read"):
            load_rows(path)
    assert asked == ["someone/words"]


@pytest.mark.parametrize("word", [7, True, 1.5, datetime.datetime(2020, 3, 1)])
def test_a_word_whose_spelling_a_workbook_has_lost_is_refused(word):
    save_workbook("rows.xlsx", [["word"], ["planet"], [word]])
    with pytest.raises(ToCADError, match="row 3: the word must be text"):
        load_rows("rows.xlsx")


def test_a_workbooks_counts_and_digits_may_be_numbers():
    save_workbook("rows.xlsx", [["word", "task", "target", "answer"], ["b00k", "count", 0, 2]])
    assert [(row["target"], row["answer"]) for row in load_rows("rows.xlsx")] == [("0", "2")]


def test_two_sheets_of_rows_are_not_guessed_between():
    save_workbook("rows.xlsx", TABLE, TABLE)
    with pytest.raises(ToCADError, match=r"several sheets \(s0, s1\)"):
        load_rows("rows.xlsx")


def test_columns_map_other_names(serve, tocad):
    Path("rows.csv").write_text("A title\nword,Term,Op,target,Gold\nunused,hello,deletion,l,heo\n")
    argv = ["run", *serve().flags, "--data", "rows.csv", "--out", "run", "--columns"]
    assert tocad(*argv, "word=Term,task=op,answer=Gold").status == 0
    assert [(row["word"], row["answer"]) for row in saved_rows("run")] == [("hello", "heo")]
    assert "no column 'silver'" in tocad(*argv, "word=Term,task=op,answer=Silver").error
    assert "but not 'term'" in tocad(*argv, "Term=word").error
    dataset([{"Term": "planet"}]).to_parquet("rows.parquet")
    assert load_rows("rows.parquet", columns={"word": "term"})[0]["word"] == "planet"
    with pytest.raises(ToCADError, match=r"no word column.*only Term"):
        load_rows("rows.parquet")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("time\t900\nyear\t800\nword\t700\nhouse\t600\n", "time year word house"),
        ("1,word,0.5\n2,time,0.4\n", "word time"),
        ("sep=;\nword\nplanet\nriver\n", "planet river"),
        ("Vocabulary\n\nword\nplanet\nriver\n", "planet river"),
        ("My first list\nWord\nplanet\nriver\n", "planet river"),
        ("```csv\nword\nplanet\nriver\n```\n", "planet river"),
        ("Words\nplanet\nriver\n", "planet river"),
        ("word,count\nplanet,3\nriver,2\n", "planet river"),
        ('word\nplanet\n""\n"river"\n', "planet river"),
        ("\ufeffplanet\nriver\n\ufeffstone\n", "planet river stone"),
        ("planet, river, stone\n", "planet river stone"),
        ("planet, word, stone\n", "planet word stone"),
        ("planet\n\nword\n\nriver\n", "planet word river"),
        ('["planet", "river"]', "planet river"),
    ],
)
def test_lists_of_words_as_people_save_them(content, words):
    assert [row["word"] for row in read(content, tasks=["deletion"])] == words.split()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('word,task,target,note\nplanet,deletion,a,"a 5 inch one\nriver,deletion,r,\n', "line 2: a cell's quote"),
        ("hello,deletion,l\n", "line 1: found columns, but no header"),
        ("planet,river\nstone,cloud\n", "line 1: found columns, but no header"),
        ('{"word": "a"}\n{"word": "b", "task": "deletion", "target": "b"}', "line 2: this row has a task's columns"),
        (gzip.compress(b"a" * 50_000_001, 1), "limit of 50 MB"),
    ],
    ids=range(5),
)
def test_what_cannot_be_read_for_certain_is_refused(content, message):
    with pytest.raises(ToCADError, match=message):
        read(content)


def test_a_title_that_says_word_is_no_header():
    assert read("Word,,,,\n" + CLEAN) == ROWS


def test_very_many_columns_are_read_past():
    others = ",".join(f"c{number}" for number in range(50_000))
    assert read(f"{others},word,task,target\n{',' * 50_000}null,deletion,l\n") == ROWS[:1]


@given(st.lists(st.text('aé"\\日', min_size=1, max_size=2), max_size=12), st.integers(0, 3), st.integers(1, 5))
def test_the_sample_is_the_one_that_stored_runs_have(words, seed, limit):
    ranks = [digest([seed, word, words[: place + 1].count(word)]) for place, word in enumerate(words)]
    assert chosen_places(words, limit, seed) == sorted(range(len(words)), key=ranks.__getitem__)[:limit]


def test_only_the_sampled_words_of_a_list_become_rows(monkeypatch):
    Path("words.txt").write_text("\n".join(f"word{number}" for number in range(200)))
    expected, drawn, draw = sample(load.load_split("words.txt"), 60, 0).to_list(), [], load.draw_row
    monkeypatch.setattr(load, "draw_row", lambda *arguments: drawn.append(1) or draw(*arguments))
    rows, available, _ = load.load_sample("words.txt", 60)
    assert (rows, available, len(drawn)) == (expected, 600, 180)
