import io
import json

import pytest

from tests.support.able import Able
from tests.support.scripted import Truthful


@pytest.fixture
def edit(serve, tocad, monkeypatch):
    def edit(command, lines=b"", script=None):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(lines)))
        return tocad("edit", *command.split(), *serve(script=script).flags)

    return edit


@pytest.mark.parametrize(
    ("edits", "answers"),
    [
        ("--delete a --delete n", ["bnn", "b"]),
        ("--substitute a --with n --delete n", ["bnnnnn", "b"]),
        ("--delete n --substitute a --with n", ["baaa", "bnnn"]),
        ("--after b --insert x --insert y --after x --task count --target y", ["bxanana", "bxyanana", "1"]),
    ],
)
def test_edits_are_made_in_order(edit, edits, answers):
    records = json.loads(edit(f"banana {edits} --json").out)
    assert [(one["answer"], one["correct"]) for one in records] == [(answer, True) for answer in answers]


def test_a_mistake_is_carried_into_the_next_edit(edit):
    class KeepsA(Truthful):
        def edits(self, letter, task, target, new):
            return [letter] if letter == "a" else super().edits(letter, task, target, new)

    last = json.loads(edit("banana --delete a --delete n --json", script=KeepsA()).out)[-1]
    assert (last["answer"], last["expected"], last["correct"]) == ("baaa", "b", False)


@pytest.mark.parametrize("edits", ["", "--delete a --with b", "--insert a --insert b --after c", "--substitute a"])
def test_no_flag_is_dropped_in_silence(edit, edits):
    assert "use --delete" in edit(f"banana {edits}").error


def test_lines_in_give_lines_out(edit):
    result = edit("- --delete e --delete t", "\ufefftree\r\n\n café \nee\ntree".encode())
    assert (result.out, result.status) == ("r\n\ncafé\n\nr\n", 0)


def test_a_line_without_an_answer_keeps_its_place(edit):
    def script(turns):
        return "I cannot" if "tree" in turns[-1]["content"] else Truthful()(turns)

    result = edit("- --delete e --program fs4", b"tree\nbeet\n", script)
    assert (result.out, result.status, "the first line 1" in result.error) == ("\nbt\n", 1, True)


@pytest.mark.parametrize("bad", [b"a\x01b", b"a" * 200, b"a " * 10_000], ids=range(3))
def test_a_bad_line_is_named_before_any_call(edit, bad):
    result = edit("- --delete e", b"tree\n" + bad)
    assert (result.out, result.status, "line 2" in result.error) == ("", 1, True)


@pytest.mark.parametrize(
    ("text", "edits", "answer"),
    [
        ("New York", "--delete e", "Nw York"),
        ("a cat sat", "--delete a --insert x --after t", " ctx stx"),
        ("two  trees", "--delete e", "two  trs"),
        ("two\ttrees", "--delete e", "two\ttrs"),
        ("I saw a a cat", "--delete a", "I sw   ct"),
        ("banana", "--substitute an --with o", "booa"),
        ("banana", "--insert xy --after a", "baxynaxynaxy"),
        ("aaaaa", "--delete aa", "a"),
        ("Nine men", "--delete n --ignore-case", "ie me"),
        ("Nine men", "--insert x --after NI --ignore-case", "Nixne men"),
        ("Nine men", "--task count --target n", "2"),
        ("Nine men", "--task count --target n --ignore-case", "3"),
        ("banana", "--task count --target ana", "1"),
    ],
)
@pytest.mark.parametrize("program", ["tocad", "tocad-plus"])
def test_phrases_longer_targets_and_either_case(edit, program, text, edits, answer):
    shown = json.loads(edit(f"- {edits} --json --program {program}", text.encode(), Able()).out)
    last = shown[-1] if isinstance(shown, list) else shown
    assert (last["answer"], last["expected"]) == (answer, answer)


def test_one_letter_or_several_in_a_phrase_are_verified(edit):
    verdicts = [json.loads(edit(f"- --delete {x} --json", b"New York", Able()).out)["verified"] for x in ("e", "ew")]
    assert verdicts == [True, True]


def test_any_rule_takes_a_phrase_and_a_task_on_a_word_says_that_it_does_not(edit):
    assert edit("- --task swap --target e --new o", b"New York", Able()).out == "Now Yerk\n"
    assert "takes single words" in edit("- --reverse", b"New York").error


@pytest.mark.parametrize("text", ["two\ntrees", " two trees ", "two\u00a0trees\n\nmore"])
def test_the_gaps_of_an_argument_are_kept(serve, tocad, text):
    shown = json.loads(tocad("edit", text, "--delete", "e", "--json", *serve(script=Able()).flags).out)
    assert (shown["answer"], shown["correct"], shown["verified"]) == (text.replace("e", ""), True, True)
