"""Probes that only ask questions, and so work over an API too."""

import string
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean
from typing import Any, TypeVar

import dspy
from dspy.utils.exceptions import AdapterParseError

from tocad.data.letters import letters_of
from tocad.evals.analysis.statistics import share, slope_interval, wilson
from tocad.probes import figures
from tocad.probes.setting import Finding, Setting
from tocad.programs.calls.predictor import Predictor
from tocad.programs.stages import Atomize
from tocad.signatures.probes import CONTAINS, CONTAINS_DEMOS, ContainsSignature

T = TypeVar("T")


def spelling(setting: Setting) -> Finding:
    """Can the model spell? With local weights, words that are one token are also counted apart."""
    atomize = Atomize()
    spelt = _ask_all(setting, lambda word: atomize(word=word).letters, setting.words)
    tokenizer = None if setting.lm.engine.settings.is_remote else setting.lm.engine.backend.loaded.tokenizer
    rows: list[dict[str, Any]] = [
        {
            "word": word,
            "reply": letters,
            "correct": letters == letters_of(word),
            "tokens": tokenizer and len(tokenizer.encode(word, add_special_tokens=False)),
        }
        for word, letters in zip(setting.words, spelt, strict=True)
    ]
    headline = f"Spelt right: {share(sum(row['correct'] for row in rows), len(rows))} of {len(rows)} words"
    if single := [row["correct"] for row in rows if row["tokens"] == 1]:
        headline += f"; {share(sum(single), len(single))} of the {len(single)} that are one token"

    by_length = _by_length(setting.words, [row["correct"] for row in rows])
    points = [
        {"x": length, "y": fmean(hits), **dict(zip(("low", "high"), wilson(sum(hits), len(hits)), strict=True))}
        for length, hits in by_length.items()
    ]
    figure = figures.bars(points, "letters in the word", "share spelt right")
    return Finding(headline, {"rows": rows}, "Spelling accuracy by word length, with 95% intervals", figure)


def retrieval(setting: Setting) -> Finding:
    """Does the model know which letters a word has?"""
    said = _letters_said(setting)
    counts = {}
    for letter in next(iter(said.values())):
        claimed = [word for word, replies in said.items() if replies[letter]]
        true = sum(letter in letters_of(word) for word in claimed)
        counts[letter] = {
            "present": sum(letter in letters_of(word) for word in said),
            "true_positives": true,
            "false_positives": len(claimed) - true,
            "ratio": (len(claimed) - true) / true if true else None,
            "unreadable": sum(replies[letter] is None for replies in said.values()),
        }
    total = {key: sum(count[key] or 0 for count in counts.values()) for key in next(iter(counts.values()))}
    absent = len(said) * len(counts) - total["present"]
    headline = (
        f"Over {len(said)} words: Yes for {share(int(total['true_positives']), int(total['present']))} of present "
        f"letters and {share(int(total['false_positives']), int(absent))} of absent ones; "
        f"{total['unreadable']} replies unreadable"
    )
    replies = [
        {"x": letter, "y": count[kind], "series": kind.replace("_", " ")}
        for letter, count in counts.items()
        for kind in ("true_positives", "false_positives")
    ]
    ratios = [{"x": letter, "y": 100 * (count["ratio"] or 0)} for letter, count in counts.items()]
    below = figures.bars(ratios, "letter (no bar without a true positive)", "false / true positives (%)")
    figure = figures.panels([figures.bars(replies, "letter", "words"), below], columns=1)
    return Finding(headline, {"letters": counts}, "Letter retrieval: Yes replies for each letter", figure)


def distinct(setting: Setting) -> Finding:
    """How many letters does the model claim for a word, against how many it has?"""
    said = _letters_said(setting)
    claimed = [sum(reply is True for reply in replies.values()) for replies in said.values()]
    real = [len(set(letters_of(word))) for word in said]
    points = [
        {"x": length, "y": fmean(group), "series": name}
        for name, values in (("claimed", claimed), ("real", real))
        for length, group in _by_length(list(said), values).items()
    ]
    figure = figures.lines(points, "letters in the word", "distinct letters (mean)")
    rows = [{"word": w, "claimed": c, "real": r} for w, c, r in zip(said, claimed, real, strict=True)]
    headline = f"Over {len(said)} words: {fmean(claimed):.1f} distinct letters claimed and {fmean(real):.1f} real"
    errors = [abs(c - r) for c, r in zip(claimed, real, strict=True)]
    if growth := slope_interval([len(letters_of(word)) for word in said], errors):
        headline += "; the error changes by {:+.2f} [{:+.2f}, {:+.2f}] for each letter of length".format(*growth)
    return Finding(
        headline, {"rows": rows, "error_per_letter": growth}, "Distinct letters: claimed against real", figure
    )


def _letters_said(setting: Setting) -> dict[str, dict[str, bool | None]]:
    """For each word and letter: Yes, No, or None for an unreadable reply."""
    alphabet = sorted({*string.ascii_lowercase, *(letter for word in setting.words for letter in letters_of(word))})
    step = Predictor(ContainsSignature, "probe", CONTAINS_DEMOS, lambda size: 16)

    def read(reply: str) -> bool | None:
        first = (reply.lower().split() or [""])[0].strip(string.punctuation)
        return {"yes": True, "no": False}.get(first)

    questions = [CONTAINS.format(word=word, letter=letter) for word in setting.words for letter in alphabet]
    replies = iter(_ask_all(setting, lambda question: step.ask(read, question=question), questions))
    return {word: {letter: next(replies) for letter in alphabet} for word in setting.words}


def _ask_all(setting: Setting, ask: Callable[[str], T], questions: Sequence[str]) -> list[T | None]:
    """None stands for an unreadable reply. A failed call stops the probe."""

    def ask_one(question: str) -> T | None:
        with dspy.context(lm=setting.lm, disable_history=True, trace=None):
            try:
                return ask(question)
            except AdapterParseError:
                return None

    pool = ThreadPoolExecutor(setting.lm.engine.concurrency)
    try:
        return list(pool.map(ask_one, questions))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _by_length(words: Sequence[str], values: Sequence[Any]) -> dict[int, list[Any]]:
    groups: dict[int, list[Any]] = {}
    for word, value in zip(words, values, strict=True):
        groups.setdefault(len(letters_of(word)), []).append(value)
    return dict(sorted(groups.items()))
