"""Noticing that the program is ending, so that the engine stops its work."""

import sys
import threading

exiting = threading.Event()


def _notice_ctrl_c() -> None:
    if isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        exiting.set()


# Python waits for the threads of pools such as `dspy.Evaluate`'s before it calls `atexit`'s functions,
# and they would go on asking the model. This is the hook that `concurrent.futures` uses; later ones run first.
threading._register_atexit(_notice_ctrl_c)  # type: ignore[attr-defined]
