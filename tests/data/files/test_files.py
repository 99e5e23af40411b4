import csv
import io
import json
import tempfile
from pathlib import Path

import datasets
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.rows import load_rows, make_row
from tocad import ToCADError, load_dataset
from tocad.data.files.columns import MAX_BYTES

CLEAN = "word,task,target,new,answer\nnull,deletion,l,,nu\n007,insertion,7,1,0071\ncafé,substitution,é,e,cafe\n"
ROWS = [
    make_row("null", "deletion", "l"),
    make_row("007", "insertion", "7", "1"),
    make_row("café", "substitution", "é", "e"),
]


def read(content, name="rows.csv", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_rows(name, **options)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rows.csv", CLEAN),
        (
            "ROWS.CSV",
            CLEAN.upper().partition("\n")[0] + "\n" + CLEAN.partition("\n")[2].replace("deletion", "Deletion"),
        ),
        ("rows.txt", CLEAN.replace(",", "\t").encode("utf-16")),
        ("rows.csv", CLEAN.replace("\n", "\r\n").encode("utf-8-sig")),
        ("rows.csv", CLEAN.replace("\n", "\r")),
        ("rows.csv", CLEAN.encode("cp1252")),
        ("rows.csv", CLEAN.replace("null", "nu\u00adll\u200b").replace("task", "\u200etask")),
        ("rows.csv", CLEAN.replace("deletion", "del_char")),
        ("rows.csv", "sep=;\n" + CLEAN.replace(",", ";")),
        ("rows.csv", "My words, 2025\n\n" + CLEAN.replace("\n", "\n,,,,\n\n")),
        ("rows.csv", CLEAN.replace(",", " , ")),
        ("rows.csv", CLEAN.replace("\n", ",\n")),
        ("rows.csv", CLEAN.replace("é", "e\u0301")),
        ("rows.JSONL", "\n\n".join(json.dumps({k.title(): v or None for k, v in row.items()}) for row in ROWS)),
    ],
)
def test_files_as_people_save_them(name, content):
    assert read(content, name) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace(",nu\n", ",nul\n"), "line 2: the answer 'nul' disagrees with the rule, which gives 'nu'"),
        ("Title\n\n" + CLEAN.replace("insertion", "inserting"), "line 5: unknown task 'inserting'"),
        (CLEAN.replace("007,", ","), "line 3: the word is empty"),
        (CLEAN.replace("007", "7" * 101), "line 3: the word is longer than the limit"),
        (CLEAN.replace("7,1,", "7,,"), "line 3: the new letter is missing"),
        (CLEAN.replace("target", "x"), "line 2: no 'target' column.*--columns"),
        (CLEAN.replace("new", "word"), "line 1: the column 'word' appears twice"),
        (CLEAN.replace("0071", "0071,x"), "line 3: 6 cells"),
        (CLEAN.partition("\n")[2], "line 1: found columns, but no header"),
        ("привет\nмир\nслово\n".encode("cp1251"), "save it as UTF-8"),
        (CLEAN.encode("utf-16-le"), "save it as UTF-8"),
        ('{"word": true}', "line 1: the word must be text"),
        ('{"word": "a"}\n[', "line 2: expected one JSON object"),
        (b"PK\x03\x04", "workbook"),
        ("", "has no rows"),
    ],
)
def test_errors_name_the_cause_and_the_line(content, message):
    with pytest.raises(ToCADError, match=message):
        read(content)


def test_a_file_past_the_limit_is_refused():
    with open("big.csv", "wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(ToCADError, match="limit of 50 MB"):
        load_rows("big.csv")


@pytest.mark.parametrize("content", ["null\nword\n\nNA\n", "Word\r\nnull\r\nword\r\nNA"])
def test_a_plain_list_of_words(content):
    rows = read(content, "words.txt")
    assert [row["word"] for row in rows] == ["null", "word", "NA"] * 3
    assert all(row["target"] in row["word"] for row in rows)


@pytest.mark.parametrize("separator", ",\t")
def test_words_that_look_missing_stay_text_through_save_and_export(separator):
    words = ["null", "nan", "NA", "None", "true", "007", "aaa"]
    lines = ["word,task,target,new,answer", *(f"{word},deletion,a,,{word.replace('a', '')}" for word in words)]
    Path("rows.txt").write_text("\n".join(lines).replace(",", separator))
    dataset = load_dataset("rows.txt")["test"]
    dataset.save_to_disk("saved")
    dataset.to_csv("again.csv")
    dataset.to_json("again.jsonl")
    for rows in (list(datasets.load_from_disk("saved")), load_rows("again.csv"), load_rows("again.jsonl")):
        assert [(row["word"], row["answer"]) for row in rows] == [(word, word.replace("a", "")) for word in words]


@given(
    st.lists(st.text("abN0é'\",;|-日", min_size=1, max_size=6), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_whatever_a_csv_writer_saves_reads_back(words, separator, ending, encoding):
    rows, text = [make_row(word, "insertion", word[0], word[-1]) for word in words], io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=separator, lineterminator=ending)
    writer.writeheader()
    writer.writerows(rows)
    with tempfile.TemporaryDirectory() as folder:
        assert read(text.getvalue().encode(encoding), f"{folder}/rows.csv") == rows


@given(st.integers(0, len(CLEAN)), st.binary(max_size=6))
def test_a_damaged_file_gives_true_rows_or_our_error(place, damage):
    with tempfile.TemporaryDirectory() as folder:
        try:
            rows = read(CLEAN.encode()[:place] + damage + CLEAN.encode()[place:], f"{folder}/rows.csv")
        except ToCADError as error:
            assert "rows.csv" in str(error)
        else:
            assert rows == [make_row(row["word"], row["task"], row["target"], row["new"]) for row in rows]
