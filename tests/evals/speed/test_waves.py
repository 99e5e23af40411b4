from tests.support.able import Able
from tocad.data.tasks import solved_row
from tocad.evals.harness.entry import entries_for
from tocad.evals.harness.scoring import Item
from tocad.evals.speed.waves import run_in_waves
from tocad.models.backend import Reply


def test_a_peer_gets_every_call_that_could_be_made_at_once():
    sentence, waves = "the quick brown fox jumps over one lazy dog near our barn", []

    def answer(wave):
        waves.append([request.turns[-1]["content"] for request in wave])
        return [Reply(Able()(request.turns), "stop", 1, 1) for request in wave]

    row = solved_row("shift", {"sentence": sentence, "places": "13"})
    assert run_in_waves([Item(entries_for("tocad-plus", [])[0], 0, row)], answer).correct == 1
    assert waves[1] == sorted(f"{word.upper()} = {word}" for word in sentence.split())
