"""The CUTE benchmark, the paper's test set: fetched once, checked and cached."""

import hashlib
import http.client
import os
import sys
import urllib.request
from pathlib import Path

from tocad.data.tasks import TASKS
from tocad.errors import ToCADError
from tocad.files import cache_folder, write_atomically

CREDIT = "CUTE (Edman, Schmid and Fraser 2024; MIT licence; github.com/Leukas/CUTE)"
_URL = "https://raw.githubusercontent.com/Leukas/CUTE/8db264aac392bbf6e3864fefcaef0baf08df3117/data"
_SHA256 = {
    "del_char": "c83b2afa2997303b733770b7aa796b7ed9ba10e30f61fde67097ac8d923b1805",
    "ins_char": "9977f6210655b2c72bca619e1cf690dcc43cf2ce7cf5daed80b749b18568553a",
    "sub_char": "96ca0acfe79c685b011d33a465d587e2ee1db3845f208aa0da1b45c835387e68",
    "swap_char": "021b86699458dfe84653db4c99fcd464a596f7893e120a33985b3e341a9fd260",
}


def cute_file(task: str) -> Path:
    name = TASKS[task].cute_file
    if name is None:
        raise ToCADError(f"CUTE has no {task} task: leave out --data to use generated words")
    path = cache_folder() / "cute" / f"{name}.tsv"
    if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == _SHA256[name]:
        return path
    url = f"{os.environ.get('TOCAD_CUTE_URL', _URL).rstrip('/')}/{path.name}"
    print(f"Downloading {path.name} of {CREDIT}", file=sys.stderr)
    try:
        with urllib.request.urlopen(url, timeout=30) as response:
            content = response.read(1_000_000)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise ToCADError(f"cannot download {url} ({error}); with a copy on disk, use --data FOLDER") from error
    if hashlib.sha256(content).hexdigest() != _SHA256[name]:
        raise ToCADError(f"{url} does not have the expected SHA-256 hash, so it was not used")
    write_atomically(path, content)
    return path
