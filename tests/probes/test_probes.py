"""The probes' arithmetic, against values computed one text at a time with stock transformers."""

import json
from pathlib import Path

import pytest
import torch
import transformers

from tests.support.rows import make_row
from tests.support.scripted import Truthful
from tests.support.tiny import save_tiny
from tocad import load_lm
from tocad.probes.readings import Reader, with_spaces
from tocad.probes.run import PROBES


@pytest.fixture(scope="module", params=["llama", "gemma3_text"])
def tiny(request, tmp_path_factory):
    folder = save_tiny(tmp_path_factory.mktemp("model"), request.param)
    stock = transformers.AutoModelForCausalLM.from_pretrained(folder, attn_implementation="eager")
    return Reader(load_lm(folder).engine.backend.loaded), stock.requires_grad_(False), folder


def test_padding_never_stands_in_for_the_last_token(tiny):
    reader, stock, _ = tiny
    texts = ["a", "a much longer text", "mid"]
    for text, states in zip(texts, reader.last_states(texts), strict=True):
        alone = stock(torch.tensor([reader.tokenizer.encode(text)]), output_hidden_states=True).hidden_states
        assert torch.allclose(states, torch.stack([layer[0, -1] for layer in alone]), atol=1e-3)


@pytest.mark.parametrize("start", [[], list(range(20))])
def test_sharing_a_prefix_changes_no_score(tiny, start):
    reader, stock, _ = tiny
    prompts = [[*start, *range(30 + n, 31 + 2 * n)] for n in range(18)]
    for prompt, logits in zip(prompts, reader.next_logits(prompts), strict=True):
        assert torch.allclose(logits, stock(torch.tensor([prompt])).logits[0, -1], atol=1e-3)


def test_attention_is_averaged_over_heads(tiny):
    reader, stock, _ = tiny
    tokens, maps = reader.attention("abc")
    heads = stock(torch.tensor([reader.tokenizer.encode("abc")]), output_attentions=True).attentions[1][0]
    assert tokens[1:] == ["a", "b", "c"]
    assert torch.allclose(maps[1], sum(heads) / len(heads), atol=1e-5)


def test_the_first_correct_token_follows_each_tokenization(small_lm):
    reader, row = Reader(small_lm.engine.backend.loaded), make_row("there", "deletion", "r")
    (plain, whole), (split, single) = (reader.first_token(row, atomized=atomized) for atomized in (False, True))
    assert (reader.token_text(whole), reader.token_text(single)) == ("the", "t")
    assert 'in "there"' in reader.tokenizer.decode(plain)
    assert 'in "t h e r e"' in reader.tokenizer.decode(split)


def test_the_number_of_spaces():
    assert [with_spaces("information", percent).count(" ") for percent in (0, 25, 50, 75, 100)] == [0, 2, 5, 7, 10]


@pytest.mark.parametrize("name", [name for name, probe in PROBES.items() if probe.needs_weights])
def test_each_probe_of_the_weights_writes_numbers_and_a_figure(tiny, tocad, name):
    assert tocad("probe", name, "--model", tiny[2], "--word", "a$x$ious", "--out", ".").status == 0
    assert json.loads(Path(f"{name}.json").read_bytes())["numbers"]
    assert Path(f"{name}.png").read_bytes().startswith(b"\x89PNG")


def test_the_letter_probes_count_false_claims(serve, tocad):
    class SeesEEverywhere(Truthful):
        def contains(self, question):
            return "Yes." if question.endswith('"e"?') else super().contains(question)

    Path("words.txt").write_text("bee\ncat\ndog")
    common = [*serve(script=SeesEEverywhere()).flags, "--data", "words.txt", "--json"]
    letters = json.loads(tocad("probe", "retrieval", *common).out)["numbers"]["letters"]
    assert letters["e"] == {"present": 1, "true_positives": 1, "false_positives": 2, "ratio": 2, "unreadable": 0}
    rows = json.loads(tocad("probe", "distinct", *common).out)["numbers"]["rows"]
    assert {row["word"]: (row["claimed"], row["real"]) for row in rows} == {"bee": (2, 2), "cat": (4, 3), "dog": (4, 3)}
    assert "1.00 [0.44, 1.00] of 3" in tocad("probe", "spelling", *common).out
