"""The probes' arithmetic, against values computed one text at a time with stock transformers."""

import json
from pathlib import Path

import numpy
import PIL.Image
import pytest
import torch
import transformers

from tests.support.rows import make_row
from tests.support.tiny import save_tiny
from tocad import load_lm
from tocad.probes.readings import Reader, with_spaces

pytestmark = pytest.mark.slow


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


def probe(tocad, name, folder):
    assert tocad("probe", name, "--model", folder, "--word", "a$x$ious", "--out", ".").status == 0
    picture = numpy.asarray(PIL.Image.open(f"{name}.png").convert("RGB")) / 255
    assert (picture.max(-1) - picture.min(-1) > 0.2).sum() > 500  # coloured marks: axes and labels are grey
    return json.loads(Path(f"{name}.json").read_bytes())["numbers"]


def test_the_whitespace_probe_writes_the_models_cosines(tiny, tocad):
    reader, stock, folder = tiny
    whole, split = (
        stock(torch.tensor([reader.tokenizer.encode(text)]), output_hidden_states=True).hidden_states[-1][0, -1]
        for text in ("Word: a$x$ious", "Word: a $ x $ i o u s")
    )
    expected = float(torch.cosine_similarity(whole, split, 0))
    assert probe(tocad, "whitespace", folder)["cosine"][-1][-1] == pytest.approx(expected, abs=1e-3)


def test_the_attention_probe_sums_over_the_words_tokens(tiny, tocad):
    reader, stock, folder = tiny
    ids = reader.tokenizer.encode('Delete every "$" in "a$x$ious".')
    layers = stock(torch.tensor([ids]), output_attentions=True).attentions
    expected = [float(layer[0, :, -1, -10:-2].mean(0).sum()) for layer in layers]  # a token is a byte
    assert probe(tocad, "attention", folder)["plain"]["last_token_on_word"] == pytest.approx(expected, abs=1e-4)


def test_the_attention_probe_compares_a_sample_of_words(tiny, tocad):
    def result(*flags):
        return json.loads(tocad("probe", "attention", "--model", tiny[2], "--json", *flags).out)

    def means(result):
        return list(
            zip(*(result["numbers"][form]["mean_for_each_word"] for form in ("plain", "atomized")), strict=True)
        )

    Path("words.csv").write_text("task,word,target\ndeletion,cat,a\ndeletion,horse,o\n")
    both = result("--data", "words.csv", "--limit", 2)
    alone = means(result("--word", "cat")) + means(result("--word", "horse"))
    assert sorted(means(both)) == sorted(alone)
    assert f"rises for {sum(split > whole for whole, split in alone) / 2:.2f}" in both["headline"]


def test_the_token_probes_write_the_models_scores(tiny, tocad):
    reader, stock, folder = tiny
    prompt, right = reader.first_token(make_row("a$x$ious", "deletion", "$"), atomized=False)
    logits = stock(torch.tensor([prompt])).logits[0, -1]
    top = probe(tocad, "next-tokens", folder)["plain"]
    assert top["logits"] == pytest.approx(logits.topk(5).values.tolist(), abs=1e-3)
    assert (top["correct"], top["rank"]) == ("a", logits.argsort(descending=True).tolist().index(right) + 1)
    assert probe(tocad, "first-token", folder)["plain"] == pytest.approx([float(logits.softmax(0)[right])], rel=1e-2)


@pytest.mark.parametrize("architecture", ["lfm2", "mamba"])
def test_models_with_convolution_or_recurrent_layers(tocad, tmp_path, architecture):
    folder = save_tiny(tmp_path / "model", architecture)
    for name in ("whitespace", "next-tokens", "first-token"):
        assert tocad("probe", name, "--model", folder, "--limit", 2).status == 0
    result = tocad("probe", "attention", "--model", folder)
    assert result.status == 0 if architecture == "lfm2" else "no attention to map" in result.error
