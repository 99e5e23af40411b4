"""A truth is right in its script, and a right reply can match it. Otherwise its row is refused."""

import json
from pathlib import Path

import datasets
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tocad
from tests.support.able import Able
from tests.support.rows import load_rows
from tests.support.scripted import scripted_lm
from tocad import ToCADError
from tocad.data.tasks import solved_row


def truth(task, **inputs):
    return solved_row(task, inputs)["answer"]


@pytest.mark.parametrize(
    ("word", "vowels", "consonants"),
    [
        *[("молоко", "ооо", "млк"), ("Ёлочный", "Ёоы", "лчнй"), ("съешь", "е", "сш"), ("Україна", "Уаїа", "крн")],
        *[("été", "éé", "t"), ("niño", "io", "nñ"), ("İyi", "İi", "y"), ("Straße", "ae", "Strß"), ("søn-2", "ø", "sn")],
        *[("Οδός", "Οό", "δς"), ("việt", "iệ", "vt")],
    ],
)
def test_vowels_and_consonants(word, vowels, consonants):
    for kind, letters in (("vowel", vowels), ("consonant", consonants)):
        assert truth("count_kind", word=word, kind=kind) == str(len(letters))
        assert truth("delete_kind", word=word, kind=kind) == "".join(one for one in word if one not in letters)


@pytest.mark.parametrize(
    ("task", "inputs"),
    [
        *[("delete_kind", {"word": word, "kind": "vowel"}) for word in ("牵着手", "كتاب", "əla", "aב")],
        ("count_kind", {"word": "किताब", "kind": "consonant"}),
        ("shift", {"word": "молоко", "places": "3"}),
    ],
)
def test_a_letter_that_the_task_is_not_defined_for_is_refused(task, inputs):
    with pytest.raises(ToCADError, match="defined for"):
        truth(task, **inputs)


@pytest.mark.parametrize(
    ("words", "task"), [("zh", "delete_kind"), ("ru", "shift"), ("ru", "replace_table"), ("he", "recase")]
)
def test_no_set_is_generated_on_which_a_copy_would_be_right(words, task):
    with pytest.raises(ToCADError, match=f"{task} cannot be scored on {words} words"):
        load_rows(words=words, tasks=[task])


def test_all_is_the_tasks_that_a_script_has():
    rows = load_rows(words="ru", tasks=["all"], split="dev")
    assert {"shift", "delete_kind"} & {row["task"] for row in rows} == {"delete_kind"}
    assert sum(row["answer"] == row["word"] for row in rows if row["task"] == "delete_kind") < 10


@pytest.mark.parametrize("program", ["direct", "cot", "cute", "tocad-plus"])
@pytest.mark.parametrize(("word", "rule"), [("sky", "y too"), ("été", "any accent"), ("май", "й too"), ("οδός", "ω")])
def test_the_rule_is_in_the_prompt(program, word, rule):
    lm = scripted_lm()
    assert tocad.evaluate(program, [{"task": "delete_kind", "word": word, "kind": "vowel"}], lm=lm).accuracy == 1
    assert rule in str(lm.engine.backend.seen)


@pytest.mark.parametrize(
    ("word", "case", "recased"),
    [("ΟΔΟΣ", "lower case", "οδος"), ("ΣοΦΟΣ", "the other case", "σΟφος"), ("Maße", "upper case", "MASSE")],
)
def test_a_word_is_recased_whole(word, case, recased):
    assert truth("recase", word=word, case=case) == recased


@given(st.text("abe. \n\t\u00a0", min_size=1), st.sampled_from(["e", "ab"]))
def test_gaps_are_kept(text, item):
    inputs = {"sentence": text, "item": item, "matching": "case-sensitive"}
    assert truth("del_text", **inputs) == text.replace(item, "")
    assert truth("sub_text", **inputs, other="x") == text.replace(item, "x")
    assert truth("reverse_words", sentence=truth("reverse_words", sentence=text)) == text


@pytest.mark.parametrize("program", ["fs4", "cot", "tocad-plus"])
@pytest.mark.parametrize("text", ["two  trees", "two\ntrees", "two e trees", "e two\n\nmore\ttrees"])
def test_a_right_reply_with_those_gaps_is_right(program, text):
    script = Able() if program == "tocad-plus" else lambda turns: f'Answer: "{text.replace("e", "")}"'
    row = {"task": "del_text", "sentence": text, "item": "e", "matching": "case-sensitive"}
    assert tocad.evaluate(program, [row], lm=scripted_lm(script)).accuracy == 1


@pytest.mark.parametrize(
    ("question", "cell", "right", "wrong"),
    [
        ('Is "level" a palindrome?', "Yes. It reads the same both ways.", "Yes", "No"),
        ("Does cat have a z?", "false, as it has only c, a and t", "No.", "Yes"),
        ("How many r in berry?", "2 (at places 3 and 4)", "two", "3"),
        ("Give an anagram of least.", "['steal']", "steal", "stale"),
        ("Give an anagram of least.", ["steal"], "steal", "stale"),
        ("What is 1,000 + 250?", "1,250", "1250", "1.250"),
        ("What is half of one?", "0.50", "0.5", "50"),
        ("What is 1 - 3?", "−2", "-2", "2"),
        ("Put the comma into 1250.", "1,250", "1,250", "1250"),
        ('Delete the 3 from "0.503".', "0.50", "0.50", "0.5"),
        ("Spell ox as a Python list.", "['o', 'x']", "\"['o', 'x']\"", "ox"),
    ],
)
def test_a_truth_is_read_as_a_right_reply_would_be(question, cell, right, wrong):
    rows = [{"question": question, "answer": cell}]
    scores = [tocad.evaluate("fs4", rows, lm=scripted_lm(lambda _, one=one: one)).accuracy for one in (right, wrong)]
    assert scores == [1, 0]


@pytest.mark.parametrize("cell", ["['notes', 'tones']", ["notes", "tones"], '{"text": ["notes"]}', "[1, 2]"])
def test_a_list_of_accepted_answers_is_refused(cell):
    with pytest.raises(ToCADError, match="is a list, which no reply could match"):
        load_rows([{"question": "Give an anagram of stone.", "answer": cell}])


def labelled(labels, names):
    rows = datasets.Dataset.from_dict({"question": ["Has cat a t?", "Has cat a z?"], "label": labels})
    return rows.cast_column("label", datasets.ClassLabel(names=names)) if names else rows


@pytest.mark.parametrize("saved_as", ["parquet", "folder", "memory"])
def test_classes_are_read_by_name_and_hidden_ones_refused(saved_as):
    def answers(rows, name):
        if saved_as != "memory":
            (rows.to_parquet if saved_as == "parquet" else rows.save_to_disk)(name)
        return [row["answer"] for row in load_rows(rows if saved_as == "memory" else name)]

    assert answers(labelled([1, 0], ["No", "Yes"]), "a") == answers(labelled([0, 1], ["true", "false"]), "b")
    assert answers(labelled([1, 0], ["No", "Yes"]), "c") == ["Yes", "No"]
    for name, rows in enumerate([labelled([-1, -1], ["No", "Yes"]), labelled([-1, -1], None)]):
        with pytest.raises(ToCADError, match=r"-1.*hid"):
            answers(rows, str(name))


@pytest.mark.parametrize(
    ("column", "cell"),
    [("Body", "otter"), ("multiple_choice", ["a", "b"]), ("setup", "The word is otter."), ("endings", ["x", "y"])],
)
def test_half_of_the_question_in_another_column_is_refused(column, cell):
    rows = [{"question": "How many t has it?", "answer": "2", column: cell, "explanation": "It has two of them."}]
    with pytest.raises(ToCADError, match=f"without {column.lower()}\\."):
        load_rows(rows)
    assert len(load_rows(rows, columns={"ignore": column})) == 1


@pytest.mark.parametrize(
    ("cells", "questions"),
    [
        (['"cat has?', "And bird?", 'And horse"', "And ox?"], None),
        (['"cat" has how many?'], None),
        (['"cat" or "dog"', '"'], None),
        (['"""cat"" has?"', '"Two\nlines?"', ' "A\ttab?" '], ['"cat" has?', "Two\nlines?", "A\ttab?"]),
    ],
)
def test_a_quote_in_a_tsv_counts_only_around_a_whole_cell(cells, questions):
    Path("rows.tsv").write_text("question\tanswer\n" + "".join(f"{cell}\t3\n" for cell in cells))
    assert [row["question"] for row in load_rows("rows.tsv")] == (questions or cells)


@pytest.mark.parametrize(
    "text", ['"","x"\n"1","cat"\n"2","dog"\n', '"x"\n"1"\t"cat"\n"2"\t"dog"\n', ";animal\n0;cat\n1;dog\n"]
)
def test_the_header_of_an_indexed_table_is_no_word(text):
    Path("words.csv").write_text(text)
    assert [row["word"] for row in load_rows("words.csv", tasks=["reverse"])] == ["cat", "dog"]


@pytest.mark.parametrize("text", [json.dumps([{"Term": "cat", "Gold": "x"}]), '{"Term": "a", "Gold": "x"}\n' * 2])
def test_json_with_no_known_column_names_its_columns(text):
    Path("rows.json").write_text(text)
    with pytest.raises(ToCADError, match="only Term, Gold: name them with --columns"):
        load_rows("rows.json")
