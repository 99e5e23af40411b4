"""Finding something of the user's, named as `FILE.py:NAME` or `MODULE:NAME`."""

import importlib.util
import os
import sys
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from tocad.errors import ToCADError
from tocad.files import digest
from tocad.terminal import describe_with_type


def find(spec: str) -> Any:
    where, _, attribute = spec.rpartition(":")
    is_file = where.lower().endswith(".py")
    if is_file and not Path(where).expanduser().is_file():
        raise ToCADError(f"cannot find the file {where}")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # as `python -m` has it; an installed command does not
    try:
        with chdir(os.getcwd()):  # it may change folder
            module = _import_file(Path(where).expanduser().resolve()) if is_file else import_module(where)
    except (Exception, SystemExit) as error:
        raise ToCADError(f"importing {where} raised {describe_with_type(error)}") from None
    if not hasattr(module, attribute):
        raise ToCADError(f"{where} has no {attribute!r}")
    return getattr(module, attribute)


def _import_file(path: Path) -> ModuleType:
    name = f"_tocad_program_{digest([str(path), path.read_bytes()])}"  # its own name might hide another module
    if name not in sys.modules:
        sys.path.insert(0, str(path.parent))  # it may import its neighbours, as a script does
        spec: Any = importlib.util.spec_from_file_location(name, path)
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
