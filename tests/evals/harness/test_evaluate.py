"""`tocad.evaluate`, as a DSPy developer calls it."""

import json
import re
from pathlib import Path

import datasets
import dspy
import pandas
import pytest

import tocad
from tests.conftest import saved_rows
from tests.support.rows import make_row
from tests.support.scripted import Truthful, scripted_lm
from tests.support.server import refusal

ROWS = [make_row("hello", "deletion", "l"), make_row("otter", "deletion", "t"), make_row("cat", "insertion", "a", "x")]
KEY = "sk-test-0123456789abcdef"


class NeverInserts(Truthful):
    def edits(self, letter, task, target, new):
        return [letter] if task == "insertion" else super().edits(letter, task, target, new)


def in_xml(turns):
    """Truthful, in quotes, for a `question -> answer` predictor under DSPy's default adapter."""
    question = re.search(r"<question>\s*(.*?)\s*</question>", turns[-1]["content"], re.DOTALL)[1]
    plan = "<plan>So.</plan>\n" if "<plan>" in turns[0]["content"] else ""
    return f"{plan}<answer>{Truthful().solve(question)}</answer>"


@pytest.mark.parametrize(
    "shape",
    [
        list,
        pandas.DataFrame,
        lambda rows: pandas.DataFrame(rows).replace("", float("nan")).rename(columns=str.upper),
        datasets.Dataset.from_list,
        lambda rows: datasets.DatasetDict(test=datasets.Dataset.from_list(rows)),
        lambda rows: [dspy.Example(**row) for row in rows],
        lambda rows: [{name.title(): row[name] or None for name in row if name != "answer"} for row in rows],
    ],
)
def test_any_shape_of_data(shape):
    result = tocad.evaluate("tocad", shape(ROWS), lm=scripted_lm(NeverInserts()))
    assert result.accuracy == 2 / 3
    assert isinstance(result.rows, datasets.Dataset)
    assert {row["word"]: (row["answer"], row["stages"]["letters"]) for row in result.rows}["cat"] == (
        "cat",
        list("cat"),
    )
    assert "tocad 4 deletion 1.000 0.34-1.00 2" in " ".join(str(result).split())
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": []}, "has no rows"),
        ({"data": [{**ROWS[0], "answer": "x"}]}, "row 0: the answer 'x' disagrees"),
        ({"data": [{**ROWS[0], "word": 7}]}, "the word must be text"),
        ({"data": ROWS[0]}, "not a dict"),
        ({"limit": 0}, "limit must be"),
        ({"repeats": 0}, "repeats must be"),
        ({"tasks": ["swap"]}, "has no swap rows"),
        ({"metric": lambda example, prediction: 0.5}, "the metric gave 0.5"),
        ({"metric": lambda example, prediction: example.nothing}, "the metric failed with AttributeError"),
        ({"data": [{"question": "Why?", "answer": one} for one in "ab"]}, "stands twice"),
        ({"lm": None}, "no model"),
        ({"program": "magic"}, "unknown program"),
        ({"program": len}, "raised TypeError"),
        ({"program": [tocad.Direct(), tocad.Direct()]}, "a dict to name"),
        ({"program": dspy.Predict("text -> answer")}, "takes 'text', but a deletion row gives only"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(tocad.ToCADError, match=message):
        tocad.evaluate(**{"program": "fs4", "data": ROWS, "lm": scripted_lm()} | arguments)


def test_several_programs_on_several_models():
    lms = [scripted_lm(name="openai/good"), scripted_lm(NeverInserts(), "openai/poor")]
    result = tocad.evaluate({"mine": tocad.ToCAD(shots=1), "base": "fs4"}, ROWS, lm=lms, out="out")
    assert result.accuracy == {"openai/good": {"mine": 1, "base": 1}, "openai/poor": {"mine": 2 / 3, "base": 2 / 3}}
    assert "openai/poor mine 1 insertion 0.000" in " ".join(str(result).split())
    assert (len(result.rows), len(saved_rows("out/openai-poor")), len(result.summary["results"])) == (12, 6, 8)


def test_the_command_and_the_call_share_a_run_folder(serve, tocad_command):
    server = serve()
    lm = tocad.load_lm("openai/mock", base_url=server.url)
    result = tocad.evaluate("fs4", None, lm=lm, limit=2, out="run")
    again = tocad_command("run", *server.flags, "--program", "fs4", "--limit", 2, "--out", "run", "--json")
    assert (server.distinct, json.loads(again.out)) == (6, result.summary)
    assert sorted(result.rows["word"]) == sorted(tocad.load_dataset(limit=2)["test"]["word"])


def test_a_stock_lm(serve, monkeypatch):
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    server = serve()
    lm = dspy.LM("openai/mock", model_type="chat", api_base=server.url, api_key=KEY, temperature=0, cache=False)
    with dspy.context(lm=lm):
        result = tocad.evaluate(tocad.ToCAD(), ROWS, out="run")
    assert (result.accuracy, result.summary["results"][0]["tokens_in"]) == (1, 600)
    sent = [result.messages(call) for row in result.rows for call in row["calls"]]
    assert sorted(sent, key=str) == sorted((body["messages"] for body in server.bodies), key=str)
    assert not any(KEY in file.read_text() for file in Path("run").iterdir())
    with pytest.raises(tocad.ToCADError, match=r"model\.temperature was 0, now 1"):
        tocad.evaluate(tocad.ToCAD(), ROWS, lm=lm.copy(temperature=1), out="run")


@pytest.mark.parametrize("kind", [dspy.Predict, dspy.ChainOfThought])
def test_a_users_predict_is_read_by_our_rule(kind):
    assert tocad.evaluate(kind("question -> answer"), ROWS, lm=scripted_lm(in_xml)).accuracy == 1


def test_dspys_own_retrying_module_is_scored():
    program = dspy.BestOfN(dspy.Predict("question -> answer"), 2, lambda inputs, prediction: 0.0, 1.0)
    result = tocad.evaluate(program, ROWS, lm=scripted_lm(in_xml))
    assert (result.accuracy, [len(calls) for calls in result.rows["calls"]]) == (1, [2, 2, 2])


def test_an_answer_that_a_program_has_read_is_not_read_again():
    class PassesOn(dspy.Module):
        def __init__(self, read):
            self.predict, self.read = dspy.Predict("question -> answer"), read

        def forward(self, question):
            return dspy.Prediction(answer=self.read(self.predict(question=question).answer))

    rows = [make_row("etc.", "deletion", "t"), make_row("aa", "deletion", "a")]
    result = tocad.evaluate({"read": PassesOn(tocad.read_answer), "raw": PassesOn(str)}, rows, lm=scripted_lm(in_xml))
    assert result.accuracy == {"read": 1, "raw": 0}
    assert "raw: 2 of 2 rows would be right if the program passed its reply through tocad.read_answer" in str(result)


class Fussy(tocad.Direct):
    def forward(self, word, task, target, new):
        return {"otter": lambda: 1 / 0, "cat": lambda: ["a list"]}.get(word, lambda: dspy.Prediction(answer="heo"))()


def test_a_program_that_raises_fails_that_row_alone():
    result = tocad.evaluate(Fussy(), ROWS, lm=scripted_lm())
    errors = {row["word"]: (row["status"], row["error"]) for row in result.rows}
    assert (errors["hello"], errors["otter"]) == (("correct", None), ("failed", "ZeroDivisionError: division by zero"))
    assert "must return a dspy.Prediction with an `answer`" in errors["cat"][1]
    assert result.accuracy == 1 / 3


@pytest.mark.parametrize("program", [tocad.ToCADPlus, Fussy])
def test_dspys_score_is_the_tables(program):
    class Watch(dspy.utils.callback.BaseCallback):
        def on_evaluate_end(self, call_id, outputs, exception=None):
            scores.append(outputs.score)

    scores, devset = [], [dspy.Example(**row).with_inputs("word", "task", "target", "new") for row in ROWS]
    with dspy.context(lm=scripted_lm(NeverInserts()), callbacks=[Watch()]):
        ours = tocad.evaluate(program(), ROWS).accuracy
        dspy.Evaluate(devset=devset, metric=tocad.exact_match)(program())
    assert scores == [round(100 * ours, 2)] * 2
    assert 0 < ours < 1


def test_a_failed_call_is_not_scored_although_the_program_caught_it(serve, no_waiting):
    class Shrugs(tocad.Direct):
        def forward(self, **inputs):
            try:
                return super().forward(**inputs)
            except Exception:
                return "no idea"

    lm = tocad.load_lm("openai/mock", base_url=serve(lambda body, number: refusal(500)).url)
    result = tocad.evaluate(Shrugs(), ROWS, lm=lm)
    assert (result.accuracy, set(result.rows["status"])) == (None, {"failed"})


def test_calls_are_recorded_from_other_threads_and_other_lms():
    class Asks(dspy.Module):
        def __init__(self):
            self.own, self.other = tocad.Direct(), tocad.Direct()
            self.other.set_lm(scripted_lm(name="openai/other"))

        async def aforward(self, **row):
            dspy.Parallel(disable_progress_bar=True)([(self.own, row), (self.other, row)])
            return await self.own.acall(**row)

    result = tocad.evaluate(Asks(), ROWS, lm=scripted_lm())
    assert (result.accuracy, [len(calls) for calls in result.rows["calls"]]) == (1, [3, 3, 3])
    assert "3 of 9 replies came from openai/other" in str(result)


def test_a_configured_adapter_is_not_used_on_our_programs_in_silence(capsys):
    with dspy.context(adapter=dspy.JSONAdapter()):
        tocad.evaluate("fs4", ROWS, lm=scripted_lm(lambda turns: '{"answer": "heo"}'))
    assert "configured with JSONAdapter" in capsys.readouterr().err


def test_a_resume_notices_other_demos_inside_a_compiled_part():
    class Wraps(dspy.Module):
        def __init__(self, demo):
            self.part = dspy.LabeledFewShot().compile(tocad.Direct(), trainset=[dspy.Example(**demo)])
            self.part._compiled = True

        def forward(self, **row):
            return self.part(**row)

    tocad.evaluate(Wraps(ROWS[0]), ROWS, lm=scripted_lm(), out="run")
    tocad.evaluate(Wraps(ROWS[1]), ROWS, lm=scripted_lm(), out="run")
    assert len(Path("run/replaced.jsonl").read_text().splitlines()) == 2  # the deletions, which show that demo


def test_a_task_of_another_shape_is_one_entry(tocad_command):
    demo = {"sentence": "we sat down", "item": "sat", "answer": "Yes"}
    tocad.Task("has_word", question='Is "{item}" in "{sentence}"?', plan="item in sentence.split()", solved=[demo])
    rows = [{"task": "has_word", "sentence": "a red fox", "item": item} for item in ("red", "blue")]
    lm = scripted_lm(lambda turns: "yes")
    result = tocad.evaluate(["fs4", "direct"], [*rows, ROWS[0]], lm=lm, out="run")
    assert [one["accuracy"] for one in result.summary["results"]] == [0.5, 0] * 2
    assert any('Is "sat" in "we sat down"?' in turn["content"] for turns in lm.engine.backend.seen for turn in turns)
    assert tocad_command("report", "run").status == 0
