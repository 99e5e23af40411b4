import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support.rows import load_rows, make_row
from tocad import ToCADError
from tocad.data.benchmarks import cute

# Our own rows, in CUTE's layout.
FILES = {
    "del_char": "input1\tinput2\tlabel\nl\tnull\tnu\n",
    "ins_char": "input1\tinput2\tinput3\tlabel\nx\to\totter\toxtter\n",
    "sub_char": "input1\tinput2\tinput3\tlabel\nt\tr\totter\torrer\no\to\totter\totter\n",
    "swap_char": "input1\tinput2\tinput3\tlabel\nt\tr\totter\torret\n",
}
ROWS = [
    make_row("null", "deletion", "l"),
    make_row("otter", "insertion", "o", "x"),
    make_row("otter", "substitution", "t", "r"),
    make_row("otter", "substitution", "o", "o"),
]


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "origin").mkdir()
    for name, content in FILES.items():
        (folder / f"{name}.tsv").write_bytes(content.encode())
    return folder


@pytest.fixture
def origin(folder, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("TOCAD_CUTE_URL", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr(
        cute, "_SHA256", {name: hashlib.sha256(text.encode()).hexdigest() for name, text in FILES.items()}
    )
    yield folder
    server.shutdown()
    server.server_close()


def test_a_folder_of_cute_files(folder):
    assert load_rows(folder) == ROWS
    assert load_rows(folder, tasks=["swap"]) == [make_row("otter", "swap", "t", "r")]


@pytest.mark.parametrize("name", FILES)
def test_a_renamed_file_is_known_by_its_labels(folder, name):
    Path("mine.tsv").write_text(FILES[name])
    assert load_rows("mine.tsv") == load_rows(folder / f"{name}.tsv")


def test_download_credits_and_caches(origin, capsys):
    assert load_rows("cute") == ROWS
    assert "Edman" in capsys.readouterr().err
    for file in origin.iterdir():
        file.unlink()
    assert load_rows("cute") == ROWS


def test_a_mirror_may_be_a_folder(origin, monkeypatch):
    monkeypatch.setenv("TOCAD_CUTE_URL", origin.as_uri())
    assert load_rows("cute") == ROWS


def test_a_damaged_copy_is_fetched_again(origin):
    cute.downloaded_file("deletion").write_text("torn")
    assert load_rows("cute") == ROWS


def test_a_changed_or_missing_file_is_refused(origin):
    (origin / "del_char.tsv").write_text(FILES["del_char"] + "a\taaa\t\n")
    with pytest.raises(ToCADError, match="SHA-256"):
        load_rows("cute")
    (origin / "del_char.tsv").unlink()
    with pytest.raises(ToCADError, match=r"cannot download .*404"):
        load_rows("cute")
