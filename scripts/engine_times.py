"""Three times of the local engine, for this checkout and any others, measured in turns.

Usage: python -m scripts.engine_times host|start|busy [ANOTHER_CHECKOUT ...]

host   The engine's own work for the published rows under CUDA's settings: see host_time.py.
start  A whole `tocad edit` of one call on the default model, after a start that has filled the caches.
busy   Six rows of `tocad` on SmolLM2-360M in int8, loading left out: alone, and beside one busy process per core.
"""

import json
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

_HERE = Path(__file__).parent.parent
_ROUNDS = 3


def python(checkout: str, *arguments: str) -> str:
    """With that checkout's package, and this one's scripts."""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(Path(checkout).absolute()), str(_HERE)])}
    command = [sys.executable, "-P", *arguments]
    return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def host(checkout: str) -> dict[str, float]:
    *_, counts, seconds = python(checkout, "-m", "scripts.host_time").splitlines()
    print(f"{checkout}: {counts}", file=sys.stderr)
    return {"host": float(seconds)}


def start(checkout: str) -> dict[str, float]:
    word = "stone" + "".join(secrets.choice("abcdefghij") for _ in range(4))  # so that its reply is not cached
    began = time.perf_counter()
    python(checkout, "-m", "tocad", "edit", word, "--delete", "t", "--program", "fs4")
    return {"start": time.perf_counter() - began}


def busy(checkout: str) -> dict[str, float]:
    def seconds() -> float:
        bench = ["-m", "tocad", "bench", "--dtype", "int8", "--program", "tocad", "--limit", "2", "--against", "--json"]
        return float(json.loads(python(checkout, *bench))["real_run_seconds"])

    alone = seconds()
    with busy_processes():
        return {"alone": alone, "busy": seconds()}


@contextmanager
def busy_processes() -> Iterator[None]:
    spinning = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(os.cpu_count() or 1)]
    try:
        yield
    finally:
        for process in spinning:
            process.kill()
            process.wait()


def main() -> None:
    measures = {one.__name__: one for one in (host, start, busy)}
    if len(sys.argv) < 2 or sys.argv[1] not in measures:
        sys.exit(__doc__)
    measure, checkouts = measures[sys.argv[1]], [".", *sys.argv[2:]]
    for checkout in checkouts if measure is start else ():
        measure(checkout)
    rounds = [{checkout: measure(checkout) for checkout in checkouts} for _ in range(_ROUNDS)]
    for checkout in checkouts:
        for name in rounds[0][checkout]:
            times = sorted(one[checkout][name] for one in rounds)
            print(f"{checkout}, {name}: {median(times):.1f} s, from {times[0]:.1f} to {times[-1]:.1f}")


if __name__ == "__main__":
    main()
