"""Evaluations that overlap share tqdm's list of bars, which DSPy empties at the start of each."""

import threading
import time

import dspy
import pytest
from tqdm import tqdm

import tocad
from tests.support.rows import make_row
from tests.support.scripted import scripted_lm

ROWS = [make_row(f"hello{number}", "deletion", "l") for number in range(130)]


@pytest.fixture
def slow_bars(monkeypatch):
    """Widens the moment in which a bar is listed, but not yet set up."""
    set_up = tqdm.__init__

    def slowly(self, *args, **options):
        time.sleep(0.5)
        set_up(self, *args, **options)

    monkeypatch.setattr(tqdm, "__init__", slowly)


def test_rows_that_finish_before_their_bar_is_set_up_are_all_scored(slow_bars):
    [result] = tocad.evaluate("direct", ROWS, lm=scripted_lm()).summary["results"]
    assert (result["correct"], result["n"]) == (130, 130)


def test_a_users_program_may_run_its_parts_in_parallel(slow_bars):
    class Twice(dspy.Module):
        def __init__(self):
            self.part = tocad.Direct()

        def forward(self, word, task, target):
            asked = {"word": word, "task": task, "target": target}
            return dspy.Parallel(disable_progress_bar=True)([(self.part, asked)] * 2)[0]

    [result] = tocad.evaluate(Twice(), ROWS[:8], lm=scripted_lm()).summary["results"]
    assert (result["correct"], result["n"]) == (8, 8)


def test_the_list_is_not_emptied_while_tqdm_goes_through_it():
    tocad.evaluate("direct", ROWS[:1], lm=scripted_lm())
    emptying = threading.Thread(target=tqdm._instances.clear)
    with tqdm.get_lock():
        emptying.start()
        emptying.join(0.2)
        assert emptying.is_alive()
    emptying.join()
