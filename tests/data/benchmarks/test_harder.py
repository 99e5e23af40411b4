import hashlib
import json
import re

import pytest

import tocad
from tests.support.able import Able
from tests.support.rows import load_rows
from tests.support.scripted import scripted_lm
from tocad.data.benchmarks import harder

# Our own rows, in each set's layout.
QUESTION, ANSWER = 'Code this:\n"otter, ok"\n', "bggre, bx"
TEXTS = {
    "embers": json.dumps({"input": "otter", "instruction_plus_input": QUESTION, "correct_output": ANSWER}) + "\n",
    "reasoning-gym": json.dumps({"results": [{"question": QUESTION, "expected_answer": ANSWER, "best_score": 1}]}),
    "decomp": json.dumps({"1": {"qa_pairs": [{"question": QUESTION, "answer": {"number": "", "spans": [ANSWER]}}]}}),
    "bbh": json.dumps({"canary": "", "examples": [{"input": QUESTION, "target": ANSWER}]}),
    "tase": 'input,answer\n"Code this:\n""otter, ok""\n","bggre, bx"\n',
}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    for name, text in TEXTS.items():
        (tmp_path / "mirror" / name).mkdir(parents=True)
        for task, file in harder.SETS[name].files.items():
            (tmp_path / "mirror" / name / file.name).write_text(text)
            monkeypatch.setitem(
                harder.SETS[name].files, task, file._replace(sha256=hashlib.sha256(text.encode()).hexdigest())
            )
    monkeypatch.setenv("TOCAD_BENCHMARKS_URL", (tmp_path / "mirror").as_uri())
    monkeypatch.setenv("TOCAD_CACHE", str(tmp_path / "cache"))
    return tmp_path / "mirror"


@pytest.mark.parametrize("name", TEXTS)
def test_each_question_is_given_as_published(mirror, name):
    expected = [{"task": task, "question": QUESTION, "answer": ANSWER} for task in harder.SETS[name].files]
    assert load_rows(name.upper()) == load_rows(name, tasks=["all"]) == expected


def test_a_run_takes_a_sets_own_task_names(mirror, serve, tocad_command):
    flags = serve(script=lambda _: f'"{ANSWER}"').flags
    shown = tocad_command("run", "--program", "fs4", "--data", "embers", "--task", "Pig_Latin,rot13_word", *flags).out
    assert re.findall(r"fs4 +4 +(\w+) +1.000", shown) == ["pig_latin", "rot13_word"]
    assert "tase has no deletion task" in tocad_command("run", "--data", "tase", "--task", "deletion", *flags).err


def test_a_changed_or_missing_file_is_refused(mirror):
    (mirror / "tase/component_count_english.csv").write_text("input,answer\nx,1\n")
    with pytest.raises(tocad.ToCADError, match="expected SHA-256"):
        load_rows("tase")
    (mirror / "tase/component_count_english.csv").unlink()
    with pytest.raises(tocad.ToCADError, match=r"cannot download.*TOCAD_BENCHMARKS_URL"):
        load_rows("tase")


@pytest.mark.parametrize("name", ["shift", "reverse", "distinct", "del_char"])
def test_questions_may_be_sorted_under_a_name_that_a_task_has_too(name, tocad_command):
    rows = [{"task": name, "question": "How many r's are in strawberry?", "answer": "3"}]
    assert tocad.evaluate("tocad-plus", rows, lm=scripted_lm(Able()), out="run").accuracy == 1
    assert tocad.load_run("run").rows[0]["question"] == rows[0]["question"]
    assert tocad_command("report", "run").status == 0


def test_a_word_list_keeps_its_settings_and_only_for_a_task_that_has_them(tmp_path):
    (path := tmp_path / "words.csv").write_text("word,places,kind\nabc,1,noun\n")
    assert load_rows(path, tasks=["shift"])[0]["answer"] == "bcd"
    assert [row["word"] for row in load_rows(path)] == ["abc"] * 3
    path.write_text("word,kind\nabc,delete\n")
    with pytest.raises(tocad.ToCADError, match="kind would be ignored"):
        load_rows(path)


@pytest.mark.parametrize("name", TEXTS)
def test_a_folder_of_a_sets_own_files_is_read(mirror, name):
    folder, (task, *_) = mirror / name, harder.SETS[name].files
    assert load_rows(folder) == load_rows(str(folder), tasks=["all"]) == load_rows(name)
    file = harder.SETS[name].files[task]
    renamed = (folder / file.name).rename(folder / file.names[0].upper())
    assert load_rows(folder, tasks=[task]) == [{"task": task, "question": QUESTION, "answer": ANSWER}]
    with pytest.raises(tocad.ToCADError, match="has no deletion task, only"):
        load_rows(folder, tasks=["deletion"])
    renamed.write_text('{"other": 1}\n{')
    with pytest.raises(tocad.ToCADError, match="is damaged, or is no file of"):
        load_rows(folder)
