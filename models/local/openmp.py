"""Keeping PyTorch's worker threads quick.

Every thread that computes gets workers of its own. Once there are more workers than cores, GNU OpenMP lets them sleep
between operations, and waking them takes a third of a step. So only the engine's thread may keep its workers.
"""

import ctypes
import sys

_SOFT_PAUSE = 1


def dismiss_workers() -> None:
    """Those of the calling thread. It gets new ones if it computes again."""
    if sys.platform == "linux" and (pause := getattr(ctypes.CDLL(None), "omp_pause_resource_all", None)):
        pause(_SOFT_PAUSE)
