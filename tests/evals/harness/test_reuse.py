"""A stored reply or row is used only if it would be the same today."""

import json
import random
import sys
from pathlib import Path

import dspy
import pytest

import tocad
from tests.conftest import saved_rows, start_python
from tests.support.rows import load_rows
from tests.support.scripted import Truthful, scripted_lm
from tests.support.server import completion, refusal

ROWS = load_rows(tasks=["deletion"])[:40]


def always_wrong(turns):
    return '"x"'


def accuracy(result):
    return json.loads(result.out)["results"][0]["accuracy"]


@pytest.fixture
def stock(monkeypatch, tmp_path):
    """DSPy's own LM as the docs show it, with DSPy's cache on."""
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    monkeypatch.setitem(vars(dspy), "cache", dspy.clients.cache.Cache(False, True, str(tmp_path)))
    return lambda server: dspy.LM("openai/mock", model_type="chat", api_base=server.url, api_key="none", temperature=0)


def musing(script):
    """Its replies never repeat, as those of a server that samples and ignores the seed."""
    return lambda turns: f"{random.random()}\nAnswer: {script(turns).rpartition('Answer: ')[2]}"


def only_with_demos(turns):
    return Truthful()(turns) if len(turns) > 2 else always_wrong(turns)


def a_little_better(turns):
    return Truthful()(turns) if ROWS[7]["word"] in turns[-1]["content"] else always_wrong(turns)


@pytest.mark.parametrize(
    ("before", "after", "flags"),
    [
        (musing(always_wrong), musing(Truthful()), ["--temperature", 0.7]),
        (always_wrong, only_with_demos, []),
        (always_wrong, a_little_better, []),
    ],
)
def test_a_new_run_uses_nothing_that_a_server_said_before(serve, tocad_command, tmp_path, before, after, flags):
    Path("rows.json").write_text(json.dumps(ROWS))

    def scores(server, out):
        argv = ["run", *server.flags, *flags, "--program", "cot", "fs4", "--data", "rows.json", "--json", "--out", out]
        return [one["accuracy"] for one in json.loads(tocad_command(*argv).out)["results"]]

    server = serve(script=before)
    assert scores(server, "a") == [0, 0]
    server.script = after
    assert scores(server, "b") == scores(serve(script=after), "c") != [0, 0]
    assert not (tmp_path / "cache/replies").exists()


def test_a_question_is_asked_once_in_a_run_and_again_in_the_next(serve, run):
    lm = tocad.load_lm("openai/mock", base_url=(server := serve()).url)
    result = tocad.evaluate("tocad-plus", ROWS, lm=lm)
    assert len(server.bodies) == server.distinct < result.summary["results"][0]["requests"]
    server.script = always_wrong
    assert tocad.evaluate("tocad-plus", ROWS[:2], lm=lm).accuracy == 0
    run(server := serve(), program="tocad-plus", limit=10)
    assert len(server.bodies) == server.distinct


@pytest.mark.slow
def test_a_local_students_cache_is_not_its_teachers(serve, tocad_command, tiny_model):
    argv = ["optimize", "--program", "direct", "--optimizer", "bootstrap", "--limit", 1, "--model", tiny_model]
    for out, server in zip("ab", [serve()] * 2, strict=True):
        tocad_command(*argv, "--teacher", "openai/big", "--teacher-base-url", server.url, "--out", f"{out}.json")
    assert len(server.bodies) == 2 * server.distinct > 2


@pytest.mark.parametrize("limit", [1, 40])
@pytest.mark.parametrize("program", ["fs4", "tocad"], ids=["the same program", "another program"])
@pytest.mark.parametrize(
    ("before", "after", "flags"),
    [
        (always_wrong, Truthful(), []),
        (always_wrong, Truthful(), ["--cache"]),
        (always_wrong, lambda turns: '"y"', []),
        (musing(always_wrong), musing(Truthful()), ["--temperature", 0.7]),
    ],
)
def test_a_folder_is_not_continued_by_another_model(serve, run, limit, program, before, after, flags):
    run(server := serve(script=before), *flags, limit=limit)
    rows, server.script = saved_rows("run"), after
    result = run(server, *flags, limit=limit, program=program)
    assert (result.status, result.out, "is not the model that gave" in result.error) == (1, "", True)
    assert saved_rows("run") == rows


def test_each_program_is_checked(serve, run):
    run(server := serve(script=always_wrong), "--program", "cot", "direct", limit=30)
    server.script = only_with_demos
    assert "8 of 8 rows of fs4" in run(server, "--program", "cot", "direct", limit=30).error


def test_a_model_that_is_right_by_chance_keeps_its_rows(serve, run):
    chance = random.Random(0)
    server = serve(script=lambda turns: Truthful()(turns) if chance.random() < 0.5 else f'"{chance.random()}"')
    assert [run(server, "--temperature", 1, "--concurrency", 1, limit=30).status for _ in range(5)] == [0] * 5


def test_the_table_says_when_its_rows_were_measured(serve, run, tocad_command, monkeypatch):
    server = serve()
    for limit, day in ((2, "2026-03-01"), (4, "2026-05-02")):
        monkeypatch.setattr("tocad.models.engine.now", lambda day=day: f"{day} 09:30")
        result = run(server, "--cache", limit=limit)
    assert "measured 2026-03-01 09:30 to 2026-05-02 09:30 UTC" in result.out
    assert "measured 2026-03-01 09:30 UTC" in run(server, "--cache", "--out", "cached", limit=2).out
    tocad_command("report", "run")
    assert "2026-03-01 09:30 to 2026-05-02 09:30 UTC" in Path("report/runs.csv").read_text("utf-8")


@pytest.mark.parametrize("limit", [None, 1])
@pytest.mark.parametrize(("first", "corrected"), [("2", "3"), ("3", "2")])
def test_a_corrected_key_scores_every_program_of_the_folder(limit, first, corrected):
    def rows(answer):
        return [{"question": f"How many r in {word}?", "answer": answer} for word in ("strawberry", "mirror", "error")]

    lm = scripted_lm(lambda turns: "Answer: 3")
    tocad.evaluate(["fs4", "cot"], rows(first), lm=lm, out="run")
    tocad.evaluate("fs4", rows(corrected), lm=lm, limit=limit, out="run")
    assert tocad.load_run("run").accuracy == dict.fromkeys(["fs4", "cot"], corrected == "3")
    assert {row["expected"] for row in saved_rows("run")} == {corrected}


def test_a_row_that_only_its_own_metric_could_score_again_is_set_aside():
    lm, row = scripted_lm(lambda turns: "Answer: 3"), {"question": "How many r in error?", "answer": "2"}
    tocad.evaluate("cot", [row], lm=lm, metric=lambda example, prediction: False, out="run")
    tocad.evaluate("fs4", [row | {"answer": "3"}], lm=lm, out="run")
    assert (tocad.load_run("run").accuracy, Path("run/replaced.jsonl").exists()) == ({"cot": None, "fs4": 1}, True)


@pytest.mark.parametrize("noise", [0.03, 1])
def test_a_server_that_does_not_repeat_itself_keeps_its_rows(serve, run, noise):
    chance = random.Random(0)

    def wavers(turns):
        musing = "".join(chance.choices("abcdef", k=20)) if chance.random() < noise else "So."
        return f"{musing}\nAnswer: {Truthful()(turns)}"

    run(server := serve(script=wavers), "--concurrency", 1, limit=60)
    assert "60 rows are already done" in run(server, "--concurrency", 1, limit=60).err


def test_a_server_that_fails_the_check_costs_no_row(serve, run):
    run(server := serve())
    before, server.fault = saved_rows("run"), lambda body, number: refusal(500)
    assert (run(server).status, saved_rows("run")) == (1, before)


def test_dspys_own_lm_on_two_servers(serve, stock):
    first, second = serve(script=always_wrong), serve()
    assert [tocad.evaluate("fs4", ROWS[:3], lm=stock(one)).accuracy for one in (first, second)] == [0, 1]
    (program := tocad.FewShot()).set_lm(lm := stock(first))
    first.script = Truthful()
    assert tocad.evaluate(program, ROWS[:3], lm=scripted_lm()).accuracy == 1
    first.script, first.bodies = always_wrong, []
    assert (lm("hi"), lm("hi"), len(first.bodies)) == (['"x"'], ['"x"'], 1)  # elsewhere, its cache works as ever


@pytest.mark.parametrize("held_by_the_program", [False, True])
def test_a_run_on_dspys_own_lm_resumes_and_notices_other_weights(serve, stock, held_by_the_program):
    server, program = serve(), tocad.FewShot()
    lm = scripted_lm() if held_by_the_program else stock(server)
    program.set_lm(stock(server) if held_by_the_program else None)
    for _ in range(2):
        assert tocad.evaluate(program, ROWS, lm=lm, out="run").accuracy == 1
    assert len(server.bodies) == 40 + 8
    server.script = always_wrong
    with pytest.raises(tocad.ToCADError, match="is not the model that gave"):
        tocad.evaluate(program, ROWS, lm=lm, out="run")


def test_a_mended_helper(serve, run, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("a_helper.py").write_text("mend = str.upper")
    source = (
        "class Mine(tocad.Direct):\n  def forward(self, **row): return a_helper.mend(super().forward(**row).answer)"
    )
    Path("mine.py").write_text(f"import tocad, a_helper\n{source}")
    assert accuracy(run(server := serve(), "--json", program="mine.py:Mine")) == 0
    sys.modules.pop("a_helper").mend = str
    assert accuracy(run(server, "--json", program="mine.py:Mine")) == 1


def test_another_argument_another_lm_or_another_metric(serve):
    class Shouts(tocad.Direct):
        def __init__(self, loud):
            super().__init__()
            self.loud = loud

        def forward(self, **row):
            answer = super().forward(**row).answer
            return answer.upper() if self.loud else answer

    def score(program, **options):
        return tocad.evaluate(program, ROWS[:3], lm=scripted_lm(), out="run", **options).accuracy

    assert (score(Shouts(False)), score(Shouts(True))) == (1, 0)
    assert score(Shouts(True), metric=lambda example, prediction: example.answer == prediction.answer.lower()) == 1
    quiet = Shouts(False)
    assert score(quiet) == 1
    quiet.set_lm(tocad.load_lm("openai/scripted", base_url=serve(script=always_wrong).url))  # the run's own name
    assert score(quiet) == 0


def test_rows_beyond_todays_sample_are_tested_too():
    lm = scripted_lm()
    tocad.evaluate({"mine": tocad.FewShot()}, ROWS, lm=lm, limit=10, out="run")
    assert tocad.evaluate({"mine": tocad.Direct()}, ROWS, lm=lm, limit=2, out="run").accuracy == {"mine": 1}
    assert (len(saved_rows("run")), tocad.load_run("run").accuracy) == (2, None)


def sampling(body, number):
    return completion(f'"{body.get("seed")}"')


@pytest.mark.parametrize("flags", [["--temperature", 1], ["--extra-body", '{"temperature": 1}']])
def test_each_seed_and_repeat_is_another_sample(serve, tocad_command, flags):
    Path("row.csv").write_text("word,task,target\nhello,deletion,l")
    argv = ["run", *serve(sampling).flags, "--program", "fs4", "--data", "row.csv", *flags]
    for out, seed, repeats in (("a", 0, 2), ("b", 1, 2), ("a", 0, 3)):
        tocad_command(*argv, "--seed", seed, "--repeats", repeats, "--out", out)
    assert len({row["answer"] for out in "ab" for row in saved_rows(out)}) == 5


def test_a_fixed_seed_cannot_be_repeated(serve, run):
    assert "fixed seed" in run(serve(), "--extra-body", '{"seed": 1}', "--repeats", 2).error


def test_a_copy_cannot_name_another_model_and_a_call_can_skip_the_cache(serve):
    server = serve(lambda body, number: completion(str(number)))
    lm = tocad.load_lm("openai/mock", base_url=server.url, cache=True)
    assert [lm("hi"), lm("hi"), lm("hi", cache=False), lm.copy(cache=False)("hi")] == [["1"], ["1"], ["2"], ["3"]]
    with dspy.context(lm=lm):
        assert tocad.Direct().solve(question="Q", config={"cache": False}) != tocad.Direct().solve(question="Q")
    with pytest.raises(dspy.LMError, match="runs openai/mock, not openai/other"):
        lm.copy(model="openai/other")("hi")


def test_a_name_that_is_not_listed_resumes_when_the_list_grows(serve, run):
    server = serve()
    for listed in ("one", "one two"):
        server.serves = listed
        result = run(server)
    assert "4 rows are already done" in result.err


def test_scoring_and_an_optimizer_share_a_reply(serve):
    lm = tocad.load_lm("openai/mock", base_url=(server := serve()).url, cache=True)
    tocad.evaluate("fs4", ROWS[:1], lm=lm)
    with dspy.context(lm=lm):
        tocad.FewShot()(word=ROWS[0]["word"], task="deletion", target=ROWS[0]["target"])
    assert len(server.bodies) == 1


@pytest.mark.slow
def test_only_our_steps_have_their_loops_ended(tiny_model, monkeypatch):
    lm, ended = tocad.load_lm(tiny_model, max_tokens=4), []
    complete = lm.engine.backend.complete
    monkeypatch.setattr(lm.engine.backend, "complete", lambda one: ended.append(one.ends_loops) or complete(one))
    tocad.evaluate([tocad.Direct(), dspy.Predict("question -> answer")], ROWS[:1], lm=lm)
    assert (ended[0], any(ended[1:]), len(ended) > 1) == (True, False, True)


@pytest.mark.slow
def test_two_devices_share_no_reply(tiny_model, tocad_command, monkeypatch):
    argv = ["run", "--model", tiny_model, "--program", "fs1", "--limit", 1, "--max-tokens", 4, "--json", "--out"]

    def cached(out):
        return sum(one["cached_requests"] for one in json.loads(tocad_command(*argv, out).out)["results"])

    assert (cached("a"), cached("b")) == (0, 3)
    monkeypatch.setattr("tocad.models.local.devices.device_name", lambda: "cuda, NVIDIA H100")
    assert (cached("c"), "model.device" in tocad_command(*argv, "a").error) == (0, True)


@pytest.mark.slow
def test_threads_that_each_load_their_first_server(serve):
    code = f"""
import sys, threading, tocad
from concurrent.futures import ThreadPoolExecutor
import tocad.models.server.backend
load, together = tocad.load_lm, threading.Barrier(8)
sys.setswitchinterval(1e-6)
def ask(_):
    together.wait()
    return load("openai/mock", base_url="{serve(script=always_wrong).url}")("hi")
print(len(list(ThreadPoolExecutor(8).map(ask, range(8)))))
"""
    assert start_python("-c", code).communicate()[0].strip() == "8"


@pytest.mark.parametrize("data", [[], ["--data", "words.txt"]])
def test_skipped_rows_and_the_next_ones_make_the_larger_sample(serve, tocad, data):
    Path("words.txt").write_text("planet\nriver\nstone\ncloud\nmarket\nwindow\n")
    common = ["run", *serve().flags, "--program", "fs4", *data]

    def ids(out, *flags):
        assert tocad(*common, *flags, "--out", out).status == 0
        return sorted(row["id"] for row in saved_rows(out))

    assert sorted(ids("first", "--limit", 2) + ids("next", "--skip", 2, "--limit", 3)) == ids("all", "--limit", 5)
    assert "leaves no rows" in tocad(*common, "--skip", 5000).error
    tocad("report", "first", "next")
    assert "after the first 2" in Path("report/tables.md").read_text()
