"""Writes `data/identifiers.txt`: names and file names from Python's standard library, with versions and dates.

The list is stored, since each Python has other names. It was made with Python 3.11.7.
"""

import ast
import re
import sysconfig
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

EACH_KIND = 300
NAMES = (
    r"_*[a-z][a-z0-9]*(_[a-z0-9]+)+",  # get_event_loop
    r"[A-Z]+[a-z0-9]+([A-Z][a-z0-9]*)+|[A-Z]{2,}[a-z]+",  # HTTPError
    r"[a-z]+([A-Z][a-z0-9]*)+",  # addHandler
    r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+",  # MAX_SIZE
    r"_+[a-z]+_*|[a-z]+\d+[a-z]*",  # __init__, b64encode
)
DATES = ("%Y-%m-%d", "%Y-%m-%d", "%d/%m/%Y", "%d.%m.%y", "%d-%b-%Y", "%Y-%m-%dT%H:%M")


def defined_names(file: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def version(chance: Random) -> str:
    numbers = ".".join(str(chance.randrange(most)) for most in (12, 30, 20))
    return chance.choice(["", "", "v"]) + numbers + chance.choice(["", "", "", "rc1", "b2", "-beta.3", ".post1"])


def date(chance: Random) -> str:
    return (datetime(1990, 1, 1) + timedelta(minutes=chance.randrange(20_000_000))).strftime(chance.choice(DATES))


def main() -> None:
    library, chance = Path(sysconfig.get_path("stdlib")), Random(0)
    left_out = {"site-packages", "test", "tests", "idle_test"}
    files = [file for file in library.rglob("*.py") if left_out.isdisjoint(file.relative_to(library).parts)]
    names = {name for file in files for name in defined_names(file)}
    kinds = [{name for name in names if re.fullmatch(pattern, name)} for pattern in NAMES]
    kinds.append({file.name for file in files})
    kinds += [{make(chance) for _ in range(2 * EACH_KIND)} for make in (version, date)]
    chosen = [chance.sample(sorted(one for one in kind if 3 <= len(one) <= 30), EACH_KIND) for kind in kinds]
    in_turn = [one for group in zip(*chosen, strict=True) for one in group]  # so every split has each kind alike
    (Path(__file__).parents[1] / "data/identifiers.txt").write_text("\n".join(in_turn) + "\n", "utf-8")


if __name__ == "__main__":
    main()
