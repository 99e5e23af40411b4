"""Times of the local engine, for this checkout and any others, measured in turns.

Usage: python -m scripts.engine_times host|start|first|rows|busy [ANOTHER_CHECKOUT ...]

host   The engine's own work for the published rows under CUDA's settings: see host_time.py.
start  A whole `tocad edit` of one call on the default model, after a start that has filled the caches.
first  A whole `tocad ask` with no demos computed yet, and its peak memory. The int8 weights are ready.
rows   The rows a minute of `tocad-plus` on 30 dev rows of the default model, loading left out.
busy   Six rows of `tocad` on SmolLM2-360M in int8, loading left out: alone, and beside one busy process per core.
"""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

from tocad.files import cache_folder
from tocad.models.settings import DEFAULT_MODEL

_HERE = Path(__file__).parent.parent
_ROUNDS = 3


def environment_for(checkout: str) -> dict[str, str]:
    """With that checkout's package, and this one's scripts."""
    return {**os.environ, "PYTHONPATH": os.pathsep.join([str(Path(checkout).absolute()), str(_HERE)])}


def python(checkout: str, *arguments: str) -> str:
    command = [sys.executable, "-P", *arguments]
    return subprocess.run(command, env=environment_for(checkout), check=True, stdout=subprocess.PIPE, text=True).stdout


def bench(checkout: str, *arguments: str) -> dict[str, Any]:
    """The report of `tocad bench` on our engine alone."""
    return dict(
        json.loads(python(checkout, "-m", "tocad", "bench", "--dtype", "int8", "--against", "--json", *arguments))
    )


def host(checkout: str) -> dict[str, float]:
    *_, counts, seconds = python(checkout, "-m", "scripts.host_time").splitlines()
    print(f"{checkout}: {counts}", file=sys.stderr)
    return {"seconds": float(seconds)}


def start(checkout: str) -> dict[str, float]:
    word = "stone" + "".join(secrets.choice("abcdefghij") for _ in range(4))  # so that its reply is not cached
    began = time.perf_counter()
    python(checkout, "-m", "tocad", "edit", word, "--delete", "t", "--program", "fs4")
    return {"seconds": time.perf_counter() - began}


def first(checkout: str) -> dict[str, float]:
    command = [sys.executable, "-P", "-m", "tocad", "ask", 'Remove every t from "statute".']
    with tempfile.TemporaryDirectory() as cache:
        Path(cache, "weights").symlink_to(cache_folder() / "weights")
        began = time.perf_counter()
        process = subprocess.Popen(command, env=environment_for(checkout) | {"TOCAD_CACHE": cache})
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"tocad ask failed in {checkout}")
        return {"seconds": time.perf_counter() - began, "GB at the peak": usage.ru_maxrss * 1024 / 1e9}  # Linux's unit


def rows(checkout: str) -> dict[str, float]:
    report = bench(checkout, "--model", DEFAULT_MODEL, "--program", "tocad-plus", "--limit", "10")
    return {"rows a minute": 60 * report["engines"][0]["rows_per_second"]}


def busy(checkout: str) -> dict[str, float]:
    def seconds() -> float:
        return float(bench(checkout, "--program", "tocad", "--limit", "2")["real_run_seconds"])

    alone = seconds()
    with busy_processes():
        return {"seconds alone": alone, "seconds when busy": seconds()}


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
    measures = {one.__name__: one for one in (host, start, first, rows, busy)}
    if len(sys.argv) < 2 or sys.argv[1] not in measures:
        sys.exit(__doc__)
    measure, checkouts = measures[sys.argv[1]], [".", *sys.argv[2:]]
    for checkout in checkouts if measure in (start, first) else ():
        start(checkout)  # so that its weights are stored
    rounds = [{checkout: measure(checkout) for checkout in checkouts} for _ in range(_ROUNDS)]
    for checkout in checkouts:
        for name in rounds[0][checkout]:
            times = sorted(one[checkout][name] for one in rounds)
            print(f"{checkout}, {name}: {median(times):.1f}, from {times[0]:.1f} to {times[-1]:.1f}")


if __name__ == "__main__":
    main()
