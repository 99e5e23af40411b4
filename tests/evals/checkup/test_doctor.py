import json

import pytest

from tests.support.scripted import Truthful
from tests.support.server import completion, refusal
from tocad.evals.checkup.spelling import words_to_spell

KEY = "sk-test-0123456789abcdef"


class AlsoChats(Truthful):
    def propose(self, _question):
        return "OK"


def checks(result):
    return {check["name"]: check for check in json.loads(result.out)["checks"]}


def test_a_healthy_server(serve, tocad):
    result = tocad("doctor", *serve(script=AlsoChats()).flags)
    assert (result.status, "Nothing is off" in result.out) == (0, True)
    assert "hello -> h e l l o -> h e a l l o -> heallo" in result.out


def test_a_doubtful_server_gets_remedies(serve, tocad):
    reply = completion("<think>So</think>No")[1] | {"model": "another", "usage": None}
    found = checks(tocad("doctor", *serve(lambda body, number: (200, reply)).flags, "--json"))
    assert all(words in found["server"]["found"] for words in ("answers as another", "thinks", "no usage"))
    assert (found["stages"]["status"], "format" in found["stages"]["remedy"]) == ("warning", True)


def test_a_failure_still_gives_a_report_without_the_key(serve, tocad, monkeypatch):
    monkeypatch.setenv("THE_KEY", KEY)
    server = serve(lambda body, number: refusal(401, f"Bad key {KEY}"))
    result = tocad("doctor", *server.flags, "--api-key-env", "THE_KEY", "--json")
    assert (result.status, checks(result)["server"]["status"], KEY in result.out + result.err) == (1, "failed", False)


@pytest.mark.slow
@pytest.mark.parametrize(("architecture", "path"), [("llama", "prefix tree"), ("lfm2", "padded")])
def test_a_local_model(tocad, tmp_path, architecture, path):
    from tests.support.tiny import save_tiny

    result = tocad("doctor", "--model", save_tiny(tmp_path, architecture), "--json", "--rows", 1)
    found = checks(result)
    assert (result.status, found["path"]["details"]["path"], found["exactness"]["status"]) == (0, path, "ok")
    assert ("cannot share prompts between calls, since it has conv layers" in result.err) == (path == "padded")
    assert found["speed"]["details"]["tokens_per_second"] > 0


@pytest.mark.slow
def test_a_fast_path_that_goes_wrong_is_found(tocad, tiny_model, monkeypatch):
    from tocad.models.local.attention import Block

    mask = Block.mask  # wrong only past the short texts that are tried at loading
    monkeypatch.setattr(Block, "mask", lambda self, window, *rest: mask(self, 12, *rest))
    result = tocad("doctor", "--model", tiny_model, "--json", "--rows", 0)
    assert (result.status, checks(result)["exactness"]["status"]) == (1, "failed")


def test_it_says_how_far_verified_holds(serve, tocad):
    class AlsoTakesE(AlsoChats):
        def is_the_same(self, sought, item):
            return sought == item or item == "e"

        def edits(self, letter, task, target, new):
            return super().edits(letter, task, letter if letter == "e" else target, new)

    sound = checks(tocad("doctor", *serve(script=AlsoChats()).flags, "--json"))["verified"]
    assert sound["found"].endswith("verified 24, of which 24 were right: 1.00 [0.86, 1.00]")
    fooled = checks(tocad("doctor", *serve(script=AlsoTakesE()).flags, "--json"))["verified"]
    assert (fooled["status"], "Do not rely" in fooled["remedy"]) == ("warning", True)
    assert "verified" not in checks(tocad("doctor", *serve(script=AlsoChats()).flags, "--json", "--rows", 0))


def test_it_says_when_a_model_cannot_spell_a_language(serve, tocad):
    class SpellsOnlyLatin(AlsoChats):
        def letters(self, word):
            return list(word) if word.isascii() else [word[0]]

    def found(script):
        server = serve(script=script)
        result = checks(tocad("doctor", *server.flags, "--json", "--words", "ko", "--rows", 4))
        return result["spelling"] | {"calls": len(server.bodies)}

    sound, weak = found(AlsoChats()), found(SpellsOnlyLatin())
    assert (sound["status"], sound["found"].startswith("it spelt 4 of 4 ko words right")) == ("ok", True)
    assert (weak["status"], weak["remedy"].startswith("This model cannot spell ko words")) == ("warning", True)
    assert weak["calls"] == sound["calls"]  # a wrong spelling is not tried again

    class SlipsOnce(AlsoChats):
        def letters(self, word):
            return [word[0]] if word == max(words_to_spell(4, "ko"), key=len) else list(word)

    slips = found(SlipsOnce())
    assert (slips["status"], slips["found"].startswith("it spelt 3 of 4")) == ("ok", True)


@pytest.mark.parametrize(
    ("flags", "error"),
    [(["--words", "klingon"], "unknown word source"), (["--words", "ko", "--rows", 0], "needs rows")],
)
def test_words_that_cannot_be_tried_are_refused_before_any_call(serve, tocad, flags, error):
    result = tocad("doctor", *(server := serve(script=AlsoChats())).flags, *flags)
    assert (result.status, error in result.err, server.bodies) == (1, True, [])
