import re
import string
from collections import Counter
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.rows import load_rows
from tocad import ToCADError, load_dataset
from tocad.data.demo_words import demo_words
from tocad.data.letters import letters_of
from tocad.data.load import as_dataset
from tocad.data.sampling import sample
from tocad.data.tasks import draw_row
from tocad.data.words import in_cute, split_words
from tocad.signatures.tasks import LETTER_TASKS


def test_the_splits_follow_the_recipe():
    dataset = load_dataset()
    words = {split: set(rows["word"]) for split, rows in dataset.items()}
    assert {split: len(rows) for split, rows in dataset.items()} == {"test": 3000, "train": 2994, "dev": 900}
    assert list(dataset["test"]["word"][:3]) == ["the", "and", "for"]
    assert len(set.union(*words.values())) == 2298
    assert not set.union(*words.values()) & demo_words()
    assert not any(map(in_cute, words["train"] | words["dev"] | demo_words()))


@pytest.mark.parametrize("source", ["long", "repeated", "counts", "de", "ru"])
def test_no_split_has_a_word_of_any_steps_demos(source):
    assert {"shalt", "atop", "mouth", "kaleidoscopes", "югаю"} <= demo_words()
    assert [word for words in split_words(source, 0).values() for word in words if word.lower() in demo_words()] == []


def test_cutes_words_are_known_offline():
    assert all(map(in_cute, ["the", "password", "faq", "volume"]))  # the last is in swap_char alone


def test_a_seed_fixes_the_rows():
    assert load_rows(seed=1) == load_rows(seed=1) != load_rows(seed=2)


def test_harder_words():
    assert min(len(row["word"]) for row in load_rows(words="long")) == 12
    assert all(row["word"].count(row["target"]) > 1 for row in load_rows(words="repeated"))
    assert load_rows(words="random", seed=1)[0]["word"] != load_rows(words="random", seed=2)[0]["word"]
    assert any("а" <= row["new"] <= "я" for row in load_rows(words="ru"))
    with pytest.raises(ToCADError, match="unknown word source 'xx'"):
        load_rows(words="xx")


@pytest.mark.parametrize("source", ["long", "repeated", "counts"])
def test_harder_test_words_were_never_tuned_on(source):
    frequent = split_words("frequent", 0)
    assert not set(split_words(source, 0)["test"]) & {*frequent["train"], *frequent["dev"]}


def test_counts_spread_from_none_to_five_or_more():
    rows = load_dataset(tasks=["count", "deletion"])
    answers = Counter(min(5, int(row["answer"])) for row in rows["test"] if row["task"] == "count")
    assert all(100 <= answers[count] <= 200 for count in range(6))
    assert not set(rows["test"]["word"]) & {*rows["train"]["word"], *rows["dev"]["word"]}


def test_german_has_its_capitals_and_its_sharp_s():
    words = {word for split in split_words("de", 0).values() for word in split}
    assert {"Straße", "groß", "Zeit", "dass", "Wasser"} <= words
    assert words >= set(files("tocad.data").joinpath("german_forms.txt").read_text("utf-8").split())


def test_samples_are_random_nested_and_share_words():
    rows = load_rows()
    small, large = (load_dataset(limit=limit)["test"].remove_columns("question").to_list() for limit in (10, 100))
    assert len(small) == 30
    assert len({row["word"] for row in small}) == 10
    assert all(row in large for row in small)
    assert small != sample(as_dataset(rows), 10, 1).to_list()
    assert max(map(rows.index, small[:10])) > 500


@given(
    st.text(string.ascii_letters + "é0-", min_size=1, max_size=15), st.sampled_from(LETTER_TASKS), st.integers(0, 99)
)
def test_answers_agree_with_pythons_own(word, task, seed):
    row = draw_row(word, task, seed, string.ascii_lowercase)
    target, new = row["target"], row["new"]
    assert target in word
    assert task not in ("substitution", "swap") or new != target
    assert (
        row["answer"]
        == {
            "deletion": word.replace(target, ""),
            "insertion": word.replace(target, target + new),
            "substitution": word.replace(target, new),
            "swap": word.replace(target, "\0").replace(new, target).replace("\0", new),
            "count": str(word.count(target)),
        }[task]
    )


def test_a_letter_is_a_grapheme_cluster():
    assert letters_of("e\u0301👩‍🔬q\u0323") == ["é", "👩‍🔬", "q\u0323"]


@pytest.mark.parametrize("task", ["deletion", "insertion", "substitution", "count"])
def test_an_absent_target_leaves_the_word_as_it_is(task):
    for rows in load_dataset(words="absent", tasks=[task], limit=100).values():
        assert all(row["target"] not in row["word"] + row["new"] for row in rows)
        assert all(row["answer"] == ("0" if task == "count" else row["word"]) for row in rows)


def test_a_task_without_a_target_has_no_absent_one():
    with pytest.raises(ToCADError, match="reverse has no target"):
        load_dataset(words="absent", tasks=["reverse"])


def test_identifiers_have_each_kind_in_each_split_and_none_in_two():
    splits = [set(words) for words in split_words("identifiers", 0).values()]
    assert sum(map(len, splits)) == len(set.union(*splits)) == 2300
    for pattern in (r"[a-z]+_[a-z]+", r"[a-z]+[A-Z]\w+", r"\w+\.py", r"\d+\.\d+\.\d+", r"\d{4}-\d\d-\d\d"):
        assert all(any(re.fullmatch(pattern, word) for word in words) for words in splits)
