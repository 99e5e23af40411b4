"""Drafts save steps and change no text. A reply that goes round in circles ends early, and only when scored."""

import random

import pytest

from tests.models.local.test_exactness import PROMPTS, ask_all, loaded
from tests.support.tiny import plain_generate, plain_tokens, save_tiny
from tocad.models.backend import ChatRequest
from tocad.models.local.drafts import expected_reply, repeated_after, rest_of
from tocad.models.local.job import Job
from tocad.models.local.loaded import _longest_loop
from tocad.models.local.sampling import Decoding

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("demo", "reply", "question", "expected"),
    [
        ("cat", "c a t", "hello", "h e l l o"),
        ("CAT = cAt", "c a t", "HEY = hEy", "h e y"),
        ("C A T", "CAT", "H E O", "HEO"),
        ("Delete every a: c a t", 'c -> c\na -> ""\nt -> t', "Delete every l: o l", "o -> o\nl -> l"),
        ("C A T", 'C: "C"\nA: "CA"\nT: "CAT"', "H E", 'H: "H"\nE: "HE"'),
        ("we saw it", "we\n saw\n it", "a low bow", "a\n low\n bow"),
        ("saw, dry ice, it", "saw\n dry ice\n it", "a, low bow", "a\n low bow"),
        ("saw\n dry ice", "saw, dry ice", "a\n low bow", "a, low bow"),
        ("Does it rain?", "No", "Does it snow?", None),
        ("", "x", "y", None),
    ],
)
def test_a_reply_is_guessed_in_the_form_of_the_last_demo(demo, reply, question, expected):
    assert expected_reply(demo, reply, question) == expected


def test_the_guess_goes_on_after_a_line_that_differs():
    assert rest_of("a -> a\nb -> b", "a ->") == " a\nb -> b"
    assert rest_of("a -> a\nb -> b", "a -> x") == "\nb -> b"
    assert rest_of("a -> a", "a -> a\nmore") is None
    assert repeated_after([1, 2, 3, 9, 1, 2])[:2] == [3, 9]
    assert repeated_after([1, 2, 3]) == []


@pytest.mark.parametrize("architecture", ["llama", "gemma2"])
@pytest.mark.parametrize("right", [0.0, 0.7, 1.0])
def test_any_draft_gives_the_text_of_plain_generate(tmp_path, monkeypatch, architecture, right):
    folder, chance = save_tiny(tmp_path, architecture), random.Random(0)
    truths = dict(zip(PROMPTS[:8], plain_tokens(folder, PROMPTS[:8], 20), strict=True))

    def drafter(turns, _chat):
        truth = truths[turns[-1]["content"]]
        return lambda _, reply: [one if chance.random() < right else 7 for one in truth[len(reply) :]]

    monkeypatch.setattr("tocad.models.local.loaded.Drafter", drafter)
    lm = loaded(folder)
    batcher, expected = lm.engine.backend.loaded.batcher, plain_generate(folder, truths, 20)
    assert ask_all(lm, truths, threads=1, max_tokens=20) == expected
    steps = batcher.full.steps + batcher.nearly_empty.steps
    assert (steps <= 2 * len(truths), batcher.decoders[0].drafts_rejected == 0) == (right == 1, right == 1)
    assert ask_all(lm, [*truths] * 2, threads=4, max_tokens=20) == expected * 2
    sampled = ask_all(lm, truths, threads=2, max_tokens=20, temperature=0.3, seed=1)
    batcher.decoders[0].draft_room = 0
    assert sampled == ask_all(lm, truths, threads=2, max_tokens=20, temperature=0.3, seed=1)


def test_a_full_step_wastes_one_draft_on_a_reply_at_most(tmp_path, monkeypatch):
    monkeypatch.setattr("tocad.models.local.loaded.Drafter", lambda *_: lambda *_: [7, 7])
    monkeypatch.setattr("tocad.models.local.tree_decoder._FREE_TOKENS", 0)
    lm = loaded(save_tiny(tmp_path, "llama"))
    ask_all(lm, PROMPTS[:8], threads=8, max_tokens=20)
    assert 0 < lm.engine.backend.loaded.batcher.decoders[0].drafts_rejected <= 2 * 8


@pytest.mark.parametrize(
    ("tokens", "longest", "written"),
    [([9, 8] + [1, 2, 3] * 66, 48, 50), ([1, 2, 3] * 70, None, 200), ([*range(13)] * 20, 48, 200)],
)
def test_a_loop_is_cut_off(tokens, longest, written):
    job = Job([0], Decoding(200, longest_loop=longest), frozenset(), str)
    while not job.reply.done():
        job.append(tokens[len(job.generated)])
    assert (len(job.generated), job.truncated) == (written, True)


def test_the_true_reply_on_a_word_of_one_letter_is_no_loop():
    turns = [{"role": "user", "content": "Add a after every a: " + " ".join("a" * 60)}]
    assert _longest_loop(ChatRequest(turns, ends_loops=True)) > 60 * len(["a", " ->", " a", " a", "\n"])
    assert _longest_loop(ChatRequest(turns)) is None
