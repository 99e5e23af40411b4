"""What a run folder holds, and what survives damage to it."""

import json
import os
import sqlite3
import sys
import zlib
from pathlib import Path

import datasets
import pytest

from tests.conftest import saved_rows
from tests.support.server import refusal

ARGV = ["--program", "fs4", "--task", "deletion", "--limit", 3, "--out", "run"]


def rewrite_rows(change):
    Path("run/rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in change(saved_rows("run"))))


@pytest.mark.parametrize("takes_system_role", [True, False])
def test_every_calls_messages_can_be_recovered(serve, tocad, takes_system_role):
    def accepted(body):
        return takes_system_role or body["messages"][0]["role"] != "system"

    server = serve(lambda body, number: None if accepted(body) else refusal(400, "System role not supported"))
    tocad("run", *server.flags, "--program", "tocad", "direct", "--task", "deletion", "--limit", 3, "--out", "run")
    prompts = {
        line["id"]: line["messages"] for line in map(json.loads, Path("run/prompts.jsonl").read_text().splitlines())
    }
    calls = [call for row in saved_rows("run") for call in row["calls"]]
    recovered = [[*prompts[call["prompt"]][:-1], {"role": "user", "content": call["question"]}] for call in calls]
    assert sorted(recovered, key=str) == sorted((body["messages"] for body in server.bodies if accepted(body)), key=str)
    assert (len(prompts), len(calls)) == (4, 12)


def test_a_repeated_line_counts_once(serve, tocad):
    server = serve()
    tocad("run", *server.flags, *ARGV)
    rewrite_rows(lambda rows: [*rows, rows[0]])
    (result,) = json.loads(tocad("run", *server.flags, *ARGV, "--json").out)["results"]
    assert (result["correct"], result["not_run"], len(saved_rows("run"))) == (3, 0, 3)


def test_any_missing_or_mistyped_field_is_named(serve, tocad):
    from tocad import ToCADError
    from tocad.evals.harness.run_folder import read_run

    tocad("run", *serve().flags, *ARGV)
    first, *rest = saved_rows("run")
    for field in first:
        for damaged in ({key: first[key] for key in first if key != field}, {**first, field: [[]]}):
            rewrite_rows(lambda _, damaged=damaged: [damaged, *rest])
            with pytest.raises(ToCADError, match=f"line 1 is damaged \\({field}"):
                read_run(Path("run"))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_file_names_that_are_not_utf_8(serve, tocad):
    words, out = os.fsdecode(b"w\xf6rter.txt"), os.fsdecode(b"l\xe4ufe")
    Path(words).write_text("hello")
    assert tocad("run", *serve().flags, "--program", "fs4", "--data", words, "--out", out).status == 0
    assert json.loads(Path(out, "settings.json").read_bytes())["data"]["source"] == words
    assert tocad("report", out).status == 0


def test_datasets_loads_a_run_of_several_programs(serve, tocad, tmp_path):
    tocad("run", *serve().flags, "--program", "fs4", "cot", "tocad-plus", "--limit", 10, "--out", "run")
    # It takes the columns' types from the first chunk, which here ends long before the first program's rows do.
    rows = datasets.Dataset.from_json("run/rows.jsonl", chunksize=8_000, cache_dir=tmp_path)
    assert rows.to_list()[-1]["stages"]["checks"]["atomize"] is True
    assert (len(rows), set(rows["verified"])) == (90, {None, True})


@pytest.mark.parametrize("value", [b"not zlib", None, zlib.compress(b'{"id": 1}')])
def test_a_damaged_cached_reply_is_asked_for_again(serve, tocad, tmp_path, value):
    server = serve()
    tocad("run", *server.flags, *ARGV[:-2], "--limit", 20, "--cache")
    with sqlite3.connect(tmp_path / "cache/replies/cache.db") as database:
        database.execute("UPDATE Cache SET value = ? WHERE rowid = 1", [value])
    assert (tocad("run", *server.flags, *ARGV, "--limit", 20, "--cache").status, len(server.bodies)) == (0, 20 + 1)
    assert all(row["correct"] for row in saved_rows("run"))
