"""No file of the user's is lost, and no secret is stored or shown."""

import json
import pickle
import zlib
from pathlib import Path

import dspy
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tocad
from tests.support.server import DROP, refusal
from tocad.models.secrets import hidden, secrets_in, shown_url, without_addresses, without_secrets

SECRET = "open-sesame"
TUNE = ["optimize", "--program", "direct", "--optimizer", "bootstrap", "--limit", 1, "--no-cache", "--out", "p.json"]


def contents(folder="."):
    return {str(file): file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


@pytest.mark.parametrize("theirs", ['{"my": "notes"}', "not JSON", "[]"])
def test_optimize_leaves_a_foreign_file_alone(serve, tocad_command, theirs):
    Path("p.json").write_text(theirs)
    assert "would be lost" in tocad_command(*TUNE, *(server := serve()).flags).error
    assert (Path("p.json").read_text(), server.bodies) == (theirs, [])


@pytest.mark.parametrize("why", ["no budget", "no demos"])
def test_a_tuned_program_is_replaced_only_by_a_tuned_one(serve, tocad_command, why):
    for _ in range(2):
        assert tocad_command(*TUNE, *serve().flags).status == 0
    tuned = Path("p.json").read_bytes()
    failing = [*serve().flags, "--token-budget", 600] if why == "no budget" else serve(script=lambda _: "x").flags
    result = tocad_command(*TUNE, *failing, "--budget", 30)
    assert (result.status, "stays as it was" in result.error, Path("p.json").read_bytes()) == (1, True, tuned)


@pytest.mark.parametrize(
    "other", [["cot", "bootstrap", "mock"], ["direct", "gepa", "mock"], ["direct", "bootstrap", "b"]]
)
def test_another_tuning_does_not_replace_a_tuned_program(serve, tocad_command, other):
    tocad_command(*TUNE, *serve().flags)
    tuned, server, (program, optimizer, model) = Path("p.json").read_bytes(), serve(), other
    argv = ["--program", program, "--optimizer", optimizer, "--model", f"openai/{model}", "--base-url", server.url]
    assert "would be lost" in tocad_command("optimize", *argv, "--out", "p.json").error
    assert (Path("p.json").read_bytes(), server.bodies) == (tuned, [])


@pytest.mark.parametrize("name", ["tables.tex", "report.html", "accuracy.csv"])
@pytest.mark.parametrize("after_a_report", [False, True])
def test_a_report_leaves_the_users_files_alone(serve, run, tocad_command, name, after_a_report):
    run(serve(), limit=1)
    if after_a_report:
        tocad_command("report", "run")
    Path("report").mkdir(exist_ok=True)
    Path("report", name).write_text("mine")
    before = contents("report")
    assert (name in tocad_command("report", "run").error, contents("report")) == (True, before)


def test_an_earlier_report_is_replaced_whole(serve, run, tocad_command):
    run(server := serve(), "--program", "tocad-plus", "--out", "two", limit=1)
    run(server, limit=1)
    tocad_command("report", "two")
    assert Path("report/verified.csv").exists()
    Path("report/mine.csv").write_text("mine")
    assert [tocad_command("report", "run", "--out", out).status for out in ("report", "fresh")] == [0, 0]
    assert {file.name for file in Path("report").iterdir()} == {"mine.csv", *(f.name for f in Path("fresh").iterdir())}


@pytest.mark.parametrize("name", ["settings.json", "summary.json", "prompts.jsonl", "replaced.jsonl"])
def test_a_run_leaves_the_users_files_alone(serve, run, name):
    Path("run").mkdir()
    Path("run", name).write_text('{"my": "notes"}')
    assert (run(serve()).status, Path("run", name).read_text()) == (1, '{"my": "notes"}')


@pytest.mark.parametrize("name", ["spelling.json", "spelling.png"])
def test_a_probe_leaves_the_users_files_alone(serve, tocad_command, name):
    Path(name).write_text("mine")
    assert "would be lost" in tocad_command("probe", "spelling", *serve().flags, "--out", ".").error
    assert Path(name).read_text() == "mine"


def test_a_probe_is_not_answered_by_an_earlier_model(serve, tocad_command):
    argv = ["probe", "spelling", *(server := serve()).flags, "--limit", 3]
    first, server.script = tocad_command(*argv).out, lambda turns: "x"
    assert tocad_command(*argv).out != first


def test_secrets_are_sent_and_compared_but_neither_stored_nor_shown(serve, tocad_command):
    def quotes_the_request(body, number):
        return refusal(500, f"Cannot POST /{SECRET}/v1 with {body}") if "zeppelin" in str(body) else None

    server = serve(quotes_the_request)
    Path("words.txt").write_text("\n".join(["zeppelin", *(f"word{number}" for number in range(20))]))
    body = json.dumps({"anything": {"deep": [SECRET]}, "top_k": 20, "fast": True})
    flags = ["--model", "openai/mock", "--base-url", server.url.replace("/v1", f"/{SECRET}/v1"), "--extra-body", body]
    run = ["run", *flags, "--program", "fs4", "--task", "deletion", "--data", "words.txt", "--out", "run"]
    commands = [run, [*run, "--json"], ["doctor", *flags, "--json"], ["probe", "spelling", *flags, "--limit", 1]]
    shown = [tocad_command(*command) for command in [*commands, [*TUNE, *flags], ["report", "run"]]]
    assert server.bodies[0]["anything"] == {"deep": [SECRET]}
    assert ("Cannot POST" in shown[0].error, [one for one in shown if SECRET in one.out + one.err]) == (True, [])
    assert [name for name, content in contents().items() if SECRET.encode() in content] == []
    assert json.loads(shown[1].out)["model"]["extra_body"].items() >= {"top_k": 20, "fast": True}.items()
    assert "model.extra_body" in tocad_command(*(one.replace(f'"{SECRET}"', '"other"') for one in run)).error


def test_the_reply_cache_holds_no_secret(serve, tmp_path):
    import sqlite3

    lm = tocad.load_lm("openai/mock", base_url=serve().url, extra_body={"user": SECRET}, cache=True)
    tocad.evaluate("fs4", None, lm=lm.copy(tenant=SECRET), limit=6)
    with sqlite3.connect(tmp_path / "cache/replies/cache.db") as database:
        values = [zlib.decompress(value) for (value,) in database.execute("SELECT value FROM Cache")]
    assert (len(values), SECRET.encode() in b"".join(values)) == (18, False)


def test_a_saved_lm_holds_no_secret(serve):
    (program := tocad.Direct()).set_lm(tocad.load_lm("openai/mock", base_url=serve().url, extra_body={"user": SECRET}))
    program.save("saved.json")
    saved = Path("saved.json").read_text()
    assert SECRET not in f"{saved} {pickle.dumps(program.solve.lm)} {program.solve.lm.engine.settings}"
    Path("saved.json").write_text(saved.replace("openai/mock", "openai/of-another-process"))
    program.load("saved.json", allow_unsafe_lm_state=True)
    with pytest.raises(dspy.LMError, match="make it again with tocad"):
        program(word="hello", task="deletion", target="l")


@given(st.text('abcXYZ019-_"\\é', min_size=6).filter(lambda text: text[0].isalnum() and text[-1].isalnum()))
def test_any_secret_is_hidden_however_it_is_quoted(secret):
    body, url = {"a": [{"b": secret}]}, f"https://me:{secret[:1]}@example.com/{secret}/v1?key={secret}"
    message = without_secrets(f"{body} {json.dumps(body)} /{secret}/", secrets_in(url, body))
    assert message == """{'a': [{'b': '[hidden]'}]} {"a": [{"b": "[hidden]"}]} /[hidden]/"""
    assert secret not in shown_url(url) + hidden(secret)


@pytest.mark.parametrize("fault", [DROP, refusal(500, "upstream 10.1.2.3:8000 is down")])
def test_a_report_of_failed_calls_names_no_server(serve, run, tocad_command, fault):
    run(server := serve(lambda body, number: fault), limit=1)
    tocad_command("report", "run")
    addresses = [b"127.0.0.1", b"10.1.2.3", b":%d" % server.port]
    assert [name for name, content in contents("report").items() if any(one in content for one in addresses)] == []


def test_addresses_of_every_kind():
    message = "no reply from https://a.example/v1: Cannot connect to host gpu7:8000, ('::1:8000') or gpu7.lan; 3 of 4"
    assert without_addresses(message, "http://gpu7.lan/v1") == (
        "no reply from [server] Cannot connect to host [server], ('[server]') or [server]; 3 of 4"
    )


def test_traces_are_not_uploaded_for_fine_tuning(serve):
    lm = tocad.load_lm("openai/mock", base_url=serve().url)
    with pytest.raises(dspy.LMError, match="does not support fine-tuning"):
        lm.finetune([], None)
