"""Invented rows in the shapes that other benchmarks are published in."""

from pathlib import Path

import pytest
import regex

from tests.support.rows import load_rows
from tocad import ToCADError
from tocad.data.tasks import scorer_of
from tocad.data.words import split_words


def rows_in(name, text, **options):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, "utf-8")
    return load_rows(name, **options)


def test_a_folder_gives_all_the_tasks_that_it_has_and_quotes_belong_to_the_sentence():
    rows_in("eng/spell.tsv", "input1\tlabel\nnull\tn u l l\n")
    rows_in("eng/spell_inverse.tsv", "input1\tlabel\nt r u e\ttrue\n")
    rows_in("eng/ins_word.tsv", 'input1\tinput2\tinput3\tlabel\nup\tGo\t"Go," I said.\t"Go up," I said.\n')
    rows = load_rows("eng", tasks=["all"])
    assert [(row["task"], row["answer"]) for row in rows] == [
        ("spell", "n u l l"),
        ("spell_inverse", "true"),
        ("ins_word", '"Go up," I said.'),
    ]
    assert (rows[2]["item"], rows[2]["other"], rows[2]["sentence"]) == ("Go", "up", '"Go," I said.')


def test_a_task_without_a_rule_is_never_guessed():
    with pytest.raises(ToCADError, match="neither its name nor its labels"):
        rows_in("north.tsv", "input1\tinput2\tinput3\tlabel\ncold\tbold\tchilly\tbold\n")


def test_executes_own_letters_stand_in_hindi_but_a_wrong_label_is_still_refused():
    assert rows_in("del_char.tsv", "input1\tinput2\tlabel\nग\tवर्ग\tवर्\n")[0]["answer"] == "वर्"
    with pytest.raises(ToCADError, match=r"line 2: .*disagrees"):
        rows_in("del_char.tsv", "input1\tinput2\tlabel\nо\tмолоко\tмлоко\n")


def test_charbench_keeps_its_questions_and_scores_integers():
    text = "question_idx,question,answer,word,character,task\n"
    text += '0,"Where is q in Oqo?\nFrom 0.",1,Oqo,q,find_last_occurrence\n'
    assert rows_in("benchmark.csv", text) == [
        {"task": "find_last_occurrence", "question": "Where is q in Oqo?\nFrom 0.", "answer": "1"}
    ]
    assert [scorer_of("find_last_occurrence")(one, "1") for one in ("1", "01", "one", "1.0")] == [1, 1, 0, 0]


def test_chained_edits_are_made_in_order():
    header = "input,del,ins,sub,label\n"
    (row,) = rows_in("mixed.csv", header + """dolvin,d,"('l', 'i')","('i', 'u')",oluvun\n""")
    assert (row["task"], row["anchor"], row["inserted"], row["answer"]) == ("mixed_char", "l", "i", "oluvun")
    with pytest.raises(ToCADError, match="line 2: ins must be a pair"):
        rows_in("mixed.csv", header + """dolvin,d,l,"('i', 'u')",oluvun\n""")


def test_a_question_needs_its_answer_and_a_list_may_hold_the_word_question():
    with pytest.raises(ToCADError, match="line 3: the answer is missing"):
        rows_in("mine.csv", "question,answer\nWhy?,Because\nHow?,\n")
    assert [row["word"] for row in rows_in("list.txt", "question\nanswer\n", tasks=["spell"])] == ["question", "answer"]


@pytest.mark.parametrize(("language", "script"), [("zh", "Han"), ("ko", "Hangul"), ("ru", "Cyrillic"), ("de", "Latin")])
def test_a_languages_words_are_in_its_own_script(language, script):
    words = split_words(language, 0)["test"]
    assert len(words) == 1000
    assert all(regex.fullmatch(rf"\p{{scx={script}}}+", word) for word in words)


@pytest.mark.parametrize(
    ("lines", "row"),
    [
        (["input,label", "ox,\"['o', 'x']\""], {"task": "spell", "word": "ox", "answer": "o x"}),
        (["label,input", "ox,\"['o', 'x']\""], {"task": "spell_inverse", "spelling": "o x", "answer": "ox"}),
        (["obj,input,label,tar", "o,\"['o', 'x']\",\"[' ', 'x']\","], {"task": "deletion", "answer": "x"}),
        (["obj,label,input,tar", "o,\"['oo', 'x']\",\"['o', 'x']\",oo"], {"task": "insertion", "answer": "oox"}),
        (["obj,tar,input,label", "o,a,\"['o', 'x']\",\"['a', 'x']\""], {"task": "substitution", "answer": "ax"}),
    ],
)
def test_the_authors_stage_files(tmp_path, lines, row):
    (tmp_path / "step.csv").write_text("\n".join(lines))
    assert load_rows(tmp_path / "step.csv")[0].items() >= row.items()


def test_another_table_of_inputs_and_labels_is_told_how_to_be_read(tmp_path):
    (tmp_path / "mine.csv").write_text("input,label\nHow many?,3")
    with pytest.raises(ToCADError, match="--columns question=input"):
        load_rows(tmp_path / "mine.csv")
    assert load_rows(tmp_path / "mine.csv", columns={"question": "input"})[0]["answer"] == "3"


def test_executes_extra_tasks_become_questions(tmp_path):
    (tmp_path / "contains.tsv").write_text("input1\tinput2\tlabel\n日\t明\tYes", "utf-8")
    assert load_rows(tmp_path / "contains.tsv") == [
        {"task": "contains", "question": 'Is "日" a part of the character "明"? Answer Yes or No.', "answer": "Yes"}
    ]
