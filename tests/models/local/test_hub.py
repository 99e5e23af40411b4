"""Downloads, through Hugging Face's own client, from a stand-in for the Hub on this machine."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from huggingface_hub import constants, hf_hub_download

from tests.support.tiny import save_tiny
from tocad import ToCADError, load_lm
from tocad.models.local.checkpoint import find_checkpoint

pytestmark = pytest.mark.slow
COMMITS = {"main": "a" * 40, "v1": "b" * 40}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    folders = {commit: Path(save_tiny(tmp_path / commit, seed=seed)) for seed, commit in enumerate(COMMITS.values())}
    state = SimpleNamespace(refusal=None, asked=[], folders=folders)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(path := self.path.partition("?")[0])
            revision, _, file = (path.partition("/revision/")[2] or path.partition("/resolve/")[2]).partition("/")
            commit = COMMITS.get(revision or "main", revision)
            if state.refusal and file:
                return self.send(state.refusal, b"{}", {"X-Error-Message": "Please enable access in your token"})
            if commit not in folders:
                return self.send(404, b"{}", {"X-Error-Code": "RevisionNotFound"})
            if file:
                content = (folders[commit] / file).read_bytes()
                return self.send(200, content, {"X-Repo-Commit": commit, "ETag": hashlib.sha1(content).hexdigest()})
            files = [{"rfilename": one.name, "size": 10**8} for one in folders[commit].iterdir()]
            return self.send(200, json.dumps({"id": "some/model", "sha": commit, "siblings": files}).encode(), {})

        do_HEAD = do_GET

        def send(self, status, content, headers):
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(content)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content if self.command == "GET" else b"")

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setattr(constants, "ENDPOINT", url := f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    yield state
    server.shutdown()
    server.server_close()


def test_a_revision_is_downloaded_once_and_recorded(hub, tocad, capsys):
    (hub.folders[COMMITS["v1"]] / "trainer_state.json").write_text("{}")
    replies = {one: load_lm("some/model", revision=one)("a", max_tokens=8) for one in (None, "v1", COMMITS["v1"])}
    assert "Downloading some/model: 0.6 GB" in capsys.readouterr().err
    assert replies[None] != replies["v1"] == replies[COMMITS["v1"]]
    assert not any("trainer_state" in path for path in hub.asked)
    hub.asked.clear()
    flags = ["--model", "some/model", "--program", "direct", "--limit", 1, "--json"]
    assert json.loads(tocad("run", *flags, "--revision", "v1").out)["model"]["revision"] == COMMITS["v1"]
    assert hub.asked == []
    assert "has no revision 'v2'" in tocad("run", *flags, "--revision", "v2").error


def test_a_revision_is_only_for_the_hub(tiny_model):
    for name in (tiny_model, "openai/some"):
        with pytest.raises(ToCADError, match="revision= is for a model on Hugging Face"):
            load_lm(name, revision="v1")


def test_a_forbidden_download_names_the_token(hub):
    hub.refusal = 403
    with pytest.raises(ToCADError, match=r"forbids access.*Please enable access.*fine-grained token"):
        find_checkpoint("some/model")


def test_a_snapshot_without_its_chat_template_is_completed_or_refused(hub):
    for file in hub.folders[COMMITS["main"]].iterdir():
        if file.suffix != ".jinja":
            hf_hub_download("some/model", file.name)
    hub.refusal = 403
    with pytest.raises(ToCADError, match="has no chat template, and cannot be completed"):
        find_checkpoint("some/model")
    hub.refusal = None
    assert (find_checkpoint("some/model").folder / "chat_template.jinja").is_file()


def test_a_base_model_says_so_and_needs_the_hub_only_once(hub, capsys):
    (hub.folders[COMMITS["main"]] / "chat_template.jinja").unlink()
    find_checkpoint("some/model")
    hub.asked.clear()
    load_lm("some/model").engine.backend.load()
    assert (hub.asked, "prompted as a base model" in capsys.readouterr().err) == ([], True)
