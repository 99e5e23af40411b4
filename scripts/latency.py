"""How long requests take if a model is always right and each call takes 400 ms: python -m scripts.latency"""

import asyncio
import statistics
import time
from collections.abc import Callable
from typing import Any

import dspy

import tocad
from scripts.rounds import Rounds
from tests.support.able import Able
from tests.support.scripted import scripted_lm
from tocad.terminal import aligned

_CALL_SECONDS, _REPEATS = 0.4, 3
_SENTENCE = "The quick brown fox jumps over one lazy dog near our barn."
_PASSAGE = (
    "Every winter the people of the valley gather beside a frozen lake, where they trade stories, mend their nets "
    "and wait for the first geese to return from the south."
)


def cases() -> dict[str, list[dict[str, str]]]:
    """Each has its rows, which are all asked at once."""
    asked: dict[str, Any] = {
        "Delete a letter": [{"task": "deletion", "word": "intelligence", "target": "e"}],
        "rot-13 of 12 words": [{"question": f"Encode in rot-13: {_SENTENCE}"}],
        "Count a letter in 30 words": [{"question": f"How many r's are in {_PASSAGE}?"}],
        "64 deletions at once": tocad.load_dataset(tasks=["deletion"], limit=64)["dev"].to_list(),
    }
    return {name: [{key: row[key] for key in row if key != "answer"} for row in rows] for name, rows in asked.items()}


def run(rows: list[dict[str, str]], wait: Callable[[], None]) -> tuple[float, int]:
    """The seconds and the calls."""

    def reply(turns: Any) -> str:
        wait()
        return str(Able()(turns))

    async def ask_all() -> list[dspy.Prediction]:
        return await asyncio.gather(*(program.acall(**row) for row in rows))

    program, lm = tocad.ToCADPlus(), scripted_lm(reply)
    with dspy.context(lm=lm):
        started = time.perf_counter()
        results = asyncio.run(ask_all())
        seconds = time.perf_counter() - started
    if not all(result.verified for result in results):
        raise SystemExit("an answer was not verified, so this did not time the usual path")
    return seconds, len(lm.engine.backend.seen)


def main() -> None:
    table = [["request", "calls", "rounds", f"seconds, median of {_REPEATS}", "least", "most"]]
    for name, rows in cases().items():
        _, calls = run(rows, (rounds := Rounds()).wait)
        times = [run(rows, lambda: time.sleep(_CALL_SECONDS))[0] for _ in range(_REPEATS)]
        seconds = (f"{summary(times):.1f}" for summary in (statistics.median, min, max))
        table.append([name, str(calls), str(rounds.count), *seconds])
    print(aligned(table))


if __name__ == "__main__":
    main()
