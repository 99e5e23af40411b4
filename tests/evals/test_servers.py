"""Each model of a command can have its own server and key."""

import json

import pytest

from tests.support.providers import Anthropic
from tocad import ToCADError
from tocad.evals.servers import server_options

ONE, OTHER = "http://localhost:8000/v1", "http://localhost:8001/v1"


def test_two_ports_and_a_provider_in_one_table(serve, tocad):
    right, wrong, claude = serve(), serve(script=lambda turns: '"x"'), serve(Anthropic())
    models = [*right.flags, *wrong.flags, "--model", Anthropic.name, "--base-url", claude.url]
    result = tocad("run", *models, "--program", "fs4", "--task", "deletion", "--limit", 2, "--json")
    assert [one["accuracy"] for one in json.loads(result.out)["results"]] == [1, 0, 1]


@pytest.mark.parametrize(
    ("models", "urls", "variables", "expected"),
    [
        (["openai/a", "openai/b"], [ONE], ["A"], [(ONE, "a"), (ONE, "a")]),
        (["openai/a", "openai/b"], [ONE, OTHER], ["A"], [(ONE, "a"), (OTHER, "a")]),
        (["openai/a", "openai/b"], ["-", OTHER], ["A"], [(None, None), (OTHER, "a")]),
        (["anthropic/a", "openai/b"], [ONE], ["A"], [(None, None), (ONE, "a")]),
        (["anthropic/a", "gemini/b"], None, ["A", "B"], [(None, "a"), (None, "b")]),
        (["anthropic/a", "gemini/b"], None, ["A"], None),
        (["anthropic/a", "gemini/b"], [ONE], None, None),
        (["openai/a", "openai/b"], [ONE, "http://other.invalid/v1"], ["A"], None),
        (["openai/a"], [ONE, OTHER], None, None),
    ],
)
def test_a_flag_goes_where_it_was_meant_or_is_refused(monkeypatch, models, urls, variables, expected):
    monkeypatch.setenv("A", "a")
    monkeypatch.setenv("B", "b")
    if expected is None:
        with pytest.raises(ToCADError, match="one for each API model"):
            server_options(models, urls, variables, None, None)
    else:
        options = server_options(models, urls, variables, None, None)
        assert [(one["base_url"], one["api_key"]) for one in options] == expected
