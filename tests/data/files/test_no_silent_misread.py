"""A file is read as its author meant it, or refused with the cause; and the user is told what was read."""

import json
from pathlib import Path

import pandas
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.conftest import saved_rows, start_python
from tests.data.files.test_files import ROWS, read
from tests.data.files.test_formats import save_workbook
from tests.support.rows import load_rows, make_row
from tocad import ToCADError
from tocad.data.files.decoding import decoded

OTHER_NAMES = pandas.DataFrame([["hello", "deletion", "l", "heo"]], columns=["word", "operation", "letter", "expected"])
SAVERS = {
    "csv": lambda frame, name: frame.to_csv(name, index=False),
    "jsonl": lambda frame, name: frame.to_json(name, orient="records", lines=True),
    "parquet": lambda frame, name: frame.to_parquet(name),
    "feather": lambda frame, name: frame.to_feather(name),
    "xlsx": lambda frame, name: frame.to_excel(name, index=False),
}


def test_a_run_says_what_was_read(serve, tocad):
    Path("list.csv").write_bytes("Term;count;sentence\nplanet;3;x\ncafé;2;y\n".encode("cp1252"))
    shown = tocad("run", *serve().flags, "--data", "list.csv", "--columns", "word=Term").err.splitlines()
    assert shown[:2] == [
        "Read 2 words from list.csv. Columns used: term as word; ignored: sentence, count.",
        "First: 'planet', 'café'. Their edits are drawn at random, from the seed.",
    ]
    assert ("Western Windows" in shown[2], shown[2].endswith("'café'")) == (True, True)


@pytest.mark.parametrize("kind", SAVERS)
@pytest.mark.parametrize("header", [list(OTHER_NAMES), ["word", "Aktion", "Buchstabe", "Gold"]])
def test_a_task_under_other_names_is_refused_with_the_remedy(kind, header):
    SAVERS[kind](OTHER_NAMES.set_axis(header, axis=1), name := f"rows.{kind}")
    columns = dict(zip(("task", "target", "answer"), map(str.lower, header[1:]), strict=True))
    with pytest.raises(ToCADError, match="--columns " + ",".join(map("=".join, columns.items()))):
        load_rows(name)
    assert load_rows(name, columns=columns) == [make_row("hello", "deletion", "l")]
    assert len(load_rows(name, columns={"ignore": "+".join(header[1:])})) == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("question,A,B,C,D,answer\nWhich has two l?,helo,hello,hey,ho,B\n", "without a, b, c, d.*ignore=a"),
        ('{"question": "Which?", "choices": ["x", "y"], "answer": "x"}', "without choices"),
        ("sentence,question,answer\nWe left.,How many e?,2\n", "without sentence"),
        ("word,task,target,position\nhello,deletion,l,2\n", "every occurrence"),
        ("word,task,target,output\nhello,deletion,l,helo\n", "--columns answer=output"),
        ('question,answer\nHow many?,"First this.\nThen 11"\n', "line 2: the answer has several lines"),
        ("word,target\nhello,l\n", "give --task"),
        ("answer\nheo\npanet\n", "'answer' may be a header"),
        ("Begriff\nplanet\nriver\n", "'Begriff' may be a header"),
        ("[\nplanet\nriver\n]\n", "looks like code"),
        ('{"train": [{"word": "a"}], "test": [{"word": "b"}]}', r"several lists \(train, test\)"),
        ("a" * 140_000 + ",task\n", "line 1: a cell is longer than the limit of 131,072"),
        ('question,answer\n"' + "a,\n" * 50_000 + '",b\n', "line 2: a cell is longer than the limit"),
        ("ab," * 1_000_000, "more cells than the limit of 100,000"),
    ],
    ids=range(14),
)
def test_refusals(content, message):
    with pytest.raises(ToCADError, match=message):
        read(content)


def test_a_lone_header_in_a_workbook():
    save_workbook("rows.xlsx", [["Term"], ["planet"], ["river"]])
    with pytest.raises(ToCADError, match="row 1: 'Term' may be a header"):
        load_rows("rows.xlsx")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("series.csv", "0\nplanet\nriver\n"),
        ("indexed.csv", ",0\n0,planet\n1,river\n"),
        ("list.txt", "[\n 'planet',\n 'river'\n]\n"),
        ("list.py", "WORDS = ('planet', \"riv\\u0065r\",)\n"),
        ("list.txt", "'planet',\n'river',\n"),
        ("en_GB.dic", "2\nplanet/MS\nriver\tpo:noun\n"),
        ("pasted.txt", "planet\u200b\n\u200b\n\u2066ri\u00adver\u2069\n"),
        ("words.json", '{"words": ["planet", "river"]}'),
        ("words.json", '{\n "name": "mine",\n "list": [\n"planet", "river"]\n}'),
        ("counts.csv", "word,letter_count,frequency,note\nplanet,6,0.1,big\nriver,5,0.2,wet\n"),
    ],
)
def test_lists_of_words(name, content):
    assert [row["word"] for row in read(content, name, tasks=["deletion"])] == ["planet", "river"]


@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table"])
def test_each_of_pandas_shapes_of_json(orient):
    assert read(pandas.DataFrame(ROWS).to_json(orient=orient), "rows.json") == ROWS


def test_rows_inside_an_object():
    assert read(json.dumps({"keywords": ["spelling"], "examples": ROWS}, indent=1), "rows.json") == ROWS


@pytest.mark.parametrize(
    ("content", "question", "answer"),
    [
        ('question,answer\n"Delete ""l"" , then stop" ,ok\n', 'Delete "l" , then stop', "ok"),
        ('question,answer\n"Spell ""cat""  \nnow",c a t\n', 'Spell "cat"  \nnow', "c a t"),
        ('question,answer\nHow many?,"5 + 6 = 11\n#### 1,100"\n', "How many?", "1100"),
        ('{"question": "r in car?", "answer": 1.0}', "r in car?", "1"),
        ('{"question": "r in car?", "answer": true}', "r in car?", "Yes"),
        ("question,answer\nIs x in car?,FALSE\n", "Is x in car?", "No"),
        ("question,answer\nTake t out of not.,no\n", "Take t out of not.", "no"),
        ("question,A,B,answer\nIs it x or y?,x,y,x\n", "Is it x or y?", "x"),
    ],
)
def test_questions(content, question, answer):
    assert read(content) == [{"task": "question", "question": question, "answer": answer}]


def test_the_command_may_name_the_task(serve, tocad):
    Path("rows.csv").write_text("word,target,new\nhello,l,x\n")
    tocad("run", *serve().flags, "--data", "rows.csv", "--task", "deletion", "insertion", "--out", "run")
    assert sorted(row["answer"] for row in saved_rows("run")) == ["helxlxo", "heo"]


@pytest.mark.parametrize(
    ("cell", "rows", "message"),
    [("a" * 10**7, 160, "a cell is longer"), ("a" * 1600, 10**6, "limit of 50 MB")],
    ids="ab",
)
def test_a_small_parquet_file_that_unpacks_to_gigabytes(cell, rows, message):
    column = pyarrow.DictionaryArray.from_arrays([0] * rows, [cell])
    table = pyarrow.table({"question": column, "answer": ["x"] * rows})
    pyarrow.parquet.write_table(table, "rows.parquet", compression="zstd", store_schema=False)
    with pytest.raises(ToCADError, match=message):
        load_rows("rows.parquet")


@given(
    st.text("abN0é'\",;|-日я*€\n", min_size=1, max_size=40), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"])
)
def test_unicode_is_never_taken_for_anything_else(text, encoding):
    assert decoded("text", text.encode(encoding))[0] == text


def test_a_pipe_gets_the_text_whatever_its_code_page(serve, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    Path("words.txt").write_bytes("мир\r\n".encode("utf-16"))
    with open("words.txt", "rb") as words:
        process = start_python(
            "-m", "tocad", "edit", "-", "--delete", "и", *serve().flags, stdin=words, encoding="utf-8"
        )
        assert process.communicate()[0] == "мр\n"
