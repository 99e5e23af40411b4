"""Letting DSPy's evaluations overlap, although they share tqdm's list of bars.

Each empties that list as it starts, without tqdm's lock. A bar that another thread is then setting up,
even a hidden one, fails with a KeyError.
"""

from typing import Any
from weakref import WeakSet

from tqdm import tqdm


class _SharedBars(WeakSet[Any]):
    def clear(self) -> None:
        with tqdm.get_lock():
            super().clear()

    def remove(self, bar: Any) -> None:
        self.discard(bar)


def allow_overlapping_bars() -> None:
    with tqdm.get_lock():
        if not isinstance(tqdm._instances, _SharedBars):
            tqdm._instances = _SharedBars(tqdm._instances)
