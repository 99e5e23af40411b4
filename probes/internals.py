"""Probes that look inside a model, and so need its weights."""

from statistics import median
from typing import Any

import numpy as np
import torch

from tocad.data.tasks import Row
from tocad.evals.analysis.statistics import median_interval, share
from tocad.probes import figures
from tocad.probes.readings import Reader, with_spaces
from tocad.probes.setting import Finding, Setting
from tocad.signatures.tasks import KNOWN_TASKS

_PERCENTS = (0, 25, 50, 75, 100)
_FORMS = {"plain": False, "atomized": True}
_LEAD = "Word: "  # a text's first token draws outsized activations, so the word must not be it


def whitespace(setting: Setting) -> Finding:
    """How close, layer by layer, is a split word's last token to the whole word's?"""
    reader = Reader(setting.lm.engine.backend.loaded)
    texts = [_LEAD + with_spaces(word, percent) for word in setting.words for percent in _PERCENTS]
    states = reader.last_states(texts).unflatten(0, (-1, len(_PERCENTS)))  # words, percents, layers, width
    cosines = torch.cosine_similarity(states, states[:, :1], dim=-1)
    mean = cosines.mean(0)
    margin = 1.96 * cosines.std(0) / len(cosines) ** 0.5 if len(cosines) > 1 else torch.zeros_like(mean)

    points = [
        {"x": layer, "y": middle, "low": middle - half, "high": middle + half, "series": f"{percent}% of gaps"}
        for percent, middles, halves in zip(_PERCENTS, mean.tolist(), margin.tolist(), strict=True)
        for layer, (middle, half) in enumerate(zip(middles, halves, strict=True))
    ]
    figure = figures.lines(points, "layer (0 is the embedding)", "cosine at the last token")
    title = "Similarity of a split word to the whole word, with 95% bands"
    last = ", ".join(f"{p}% {m:.2f} ± {h:.2f}" for p, m, h in zip(_PERCENTS, mean[:, -1], margin[:, -1], strict=True))
    numbers = {"percents": _PERCENTS, "cosine": mean.tolist(), "margin": margin.tolist()}
    return Finding(f"Last layer's cosine over {len(cosines)} words, by gaps split: {last}", numbers, title, figure)


def attention(setting: Setting) -> Finding:
    """Where does attention go when the word is whole, and when it is split?"""
    reader, row = Reader(setting.lm.engine.backend.loaded), setting.rows[0]
    title = f'Head-averaged attention: "{row["word"]}" less "{row["target"]}"'
    panels = []
    numbers: dict[str, Any] = {}
    for form, atomized in _FORMS.items():
        tokens, maps, on_word = _attention_on_word(reader, row, atomized)
        others = [_attention_on_word(reader, other, atomized)[2] for other in setting.rows[1:]]
        numbers[form] = {
            "tokens": tokens,
            "last_token_on_word": on_word.tolist(),
            "maps": maps.round(decimals=4).tolist(),
            "mean_for_each_word": [float(layers.mean()) for layers in (on_word, *others)],
        }
        for layer in np.linspace(0, len(maps) - 1, 4).round().astype(int):
            panels.append(figures.attention_map(f"{form}, layer {layer + 1}", tokens, maps[layer].tolist()))
    figure = figures.panels(panels, columns=4)
    shares = " and ".join(f"{np.mean(numbers[form]['mean_for_each_word']):.0%} {form}" for form in _FORMS)
    if len(setting.rows) == 1:
        return Finding(
            f'The last token\'s attention on "{row["word"]}", mean over layers: {shares}', numbers, title, figure
        )
    rises = np.greater(numbers["atomized"]["mean_for_each_word"], numbers["plain"]["mean_for_each_word"])
    headline = (
        f"The last token's attention on the word, mean over layers and {len(rises)} words: {shares}; "
        f"it rises for {share(int(rises.sum()), len(rises))} of them"
    )
    return Finding(headline, numbers, title, figure)


def _attention_on_word(reader: Reader, row: Row, atomized: bool) -> tuple[list[str], torch.Tensor, torch.Tensor]:
    """The question's tokens, their maps, and for each layer the share of the last token's attention on the word."""
    written = with_spaces(row["word"], 100 * atomized)
    text = KNOWN_TASKS[row["task"]].question.format(word=written, target=row["target"])
    tokens, maps = reader.attention(text)
    start, spans = text.rindex(written), reader.tokenizer(text, return_offsets_mapping=True)["offset_mapping"]
    of_word = [place for place, (left, right) in enumerate(spans) if right > start and left < start + len(written)]
    return tokens, maps, maps[:, -1, of_word].sum(-1)


def next_tokens(setting: Setting) -> Finding:
    """Which tokens would the model write first?"""
    reader, row = Reader(setting.lm.engine.backend.loaded), setting.rows[0]
    numbers, ranks, panels = {}, [], []
    for form, atomized in _FORMS.items():
        prompt, right = reader.first_token(row, atomized=atomized)
        (logits,) = reader.next_logits([prompt])
        scores, ids = (values.tolist() for values in logits.topk(5))
        texts, rank = [reader.token_text(token) for token in ids], int((logits > logits[right]).sum()) + 1
        numbers[form] = {"tokens": texts, "logits": scores, "correct": reader.token_text(right), "rank": rank}
        ranks.append(f"{rank} {form}")
        points = [
            {"x": repr(text), "y": score, "series": "right" if token == right else "wrong"}
            for token, text, score in zip(ids, texts, scores, strict=True)
        ]
        panels.append(figures.bars(points, f"{form}: {reader.token_text(right)!r} has rank {rank}", "logit", width=300))
    title, figure = f'Top next tokens: "{row["word"]}" less "{row["target"]}"', figures.panels(panels, columns=2)
    return Finding(f'Rank of the right first token for "{row["word"]}": {" and ".join(ranks)}', numbers, title, figure)


def first_token(setting: Setting) -> Finding:
    """How likely is the answer's first token?"""
    reader, chances = Reader(setting.lm.engine.backend.loaded), {}
    for form, atomized in _FORMS.items():
        prompts, rights = zip(*(reader.first_token(row, atomized=atomized) for row in setting.rows), strict=True)
        scores = zip(reader.next_logits(prompts), rights, strict=True)
        chances[form] = [float(logits.double().softmax(-1)[right]) for logits, right in scores]
    changes = [split / whole - 1 for whole, split in zip(chances["plain"], chances["atomized"], strict=True)]

    points = [
        {"x": f"{tenth / 10:.1f}-{(tenth + 1) / 10:.1f}", "y": int(count), "series": form}
        for form, values in chances.items()
        for tenth, count in enumerate(np.histogram(values, bins=10, range=(0, 1))[0])
    ]
    figure = figures.bars(points, "probability", "words", side_by_side=True)
    title = "Probability of the answer's correct first token"
    interval = median_interval(changes)
    middle = f"{median(changes):+.0%}" + (f" [{interval[0]:+.0%}, {interval[1]:+.0%}]" if interval else "")
    headline = (
        f"Over {len(changes)} words, atomizing changes the first token's probability by a median of "
        f"{middle}; it rises for {share(sum(change > 0 for change in changes), len(changes))} of them"
    )
    numbers = {"words": setting.words, **chances, "median_change": median(changes), "median_interval": interval}
    return Finding(headline, numbers, title, figure)
