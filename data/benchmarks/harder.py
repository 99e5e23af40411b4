"""Harder sets: ciphers, acronyms, and counts, reversals and sorts of long texts. Each question is as published."""

import csv
import io
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tocad.data.benchmarks.download import downloaded
from tocad.data.files.decoding import content_of, decoded
from tocad.data.tasks import Row
from tocad.errors import ToCADError
from tocad.files import cache_folder

Pairs = Iterator[tuple[str, str]]
_MIRROR = "TOCAD_BENCHMARKS_URL"


class _File(NamedTuple):
    name: str
    sha256: str
    published_as: str = ""
    """Its path in the set's folder, where that is not its name here."""

    @property
    def names(self) -> tuple[str, str]:
        return self.published_as.rpartition("/")[2] or self.name, self.name


class _Set(NamedTuple):
    credit: str
    folder: str
    """On GitHub: the repository, the commit and the path."""
    questions_in: Callable[[str], Pairs]
    files: dict[str, _File]


def _embers(text: str) -> Pairs:
    rows = map(json.loads, filter(str.strip, io.StringIO(text)))
    return ((row["instruction_plus_input"], row["correct_output"]) for row in rows)


def _reasoning_gym(text: str) -> Pairs:
    return ((row["question"], row["expected_answer"]) for row in json.loads(text)["results"])


def _tase(text: str) -> Pairs:
    return ((row["input"], row["answer"]) for row in csv.DictReader(io.StringIO(text)))


def _decomp(text: str) -> Pairs:
    rows = (row for passage in json.loads(text).values() for row in passage["qa_pairs"])
    return ((row["question"], row["answer"]["spans"][0]) for row in rows)


def _bbh(text: str) -> Pairs:
    return ((row["input"], row["target"]) for row in json.loads(text)["examples"])


SETS = {
    "embers": _Set(
        "Embers of Autoregression (McCoy et al. 2023; MIT licence; github.com/tommccoy1/embers-of-autoregression)",
        "tommccoy1/embers-of-autoregression/5dd6c91ad57cd2d913402b98e4253fda806fbe93/stimuli",
        _embers,
        {
            "rot13_word": _File(
                "rot13enc_highprob_word_0shot.jsonl",
                "e1e16770175232e8b4e893c64edb9bb433e5a3268c33b08c7b161f2b5871ed1b",
            ),
            "rot12_encode": _File(
                "rot12enc_highprob_word_0shot.jsonl",
                "0acc4ad930a597505218c703e003710e39f7332e375499434ed19ec5b9a32ea3",
            ),
            "rot12_decode": _File(
                "rot12dec_highprob_word_0shot.jsonl",
                "9f084d6086f7062fe56a728bcd34f1936636c9130423ceced83c6cda7b6953e7",
            ),
            "rot13_sentence": _File(
                "rot13enc_highprob.jsonl",
                "5049ec1d45609e1c9f9bc2e583e3c4fb88fd5741885c1c62834f6902a61910a0",
            ),
            "rot13_decode_sentence": _File(
                "rot13dec_lowprob.jsonl",
                "edb2efacf54f456845b56720797278c3b0ea65b693368afa0e2c00c813dc49b8",
            ),
            "first_letters": _File(
                "acronym1_11.jsonl",
                "e05a5544af12e191fe59cf2b79a6ecc1fe868c4679e2e997a4e54510a5aded06",
            ),
            "second_letters": _File(
                "acronym2_11.jsonl",
                "8f1b85f91863f1822229671ee2a6856cc21afea59c2942b93a3a68bf302bfa3f",
            ),
            "pig_latin": _File(
                "pigenc_ay_highprob.jsonl",
                "9526ca6b8d5fa1d5b5a26b3f2967c5be32f260a831576a4830725330e183277d",
            ),
        },
    ),
    "reasoning-gym": _Set(
        "Reasoning Gym (Apache-2.0 licence; github.com/open-thought/reasoning-gym-eval)",
        "open-thought/reasoning-gym-eval/5f09fecc342a25d693895b7304a9dec43b47f436/"
        "reasoninggym-paper-experiments/zero-shot/hard/openai_o3-mini_20250414_163909/algorithmic",
        _reasoning_gym,
        {
            "spell_backward": _File(
                "spell_backward_hard.json",
                "7c5b7ea7e590f4ed3fbc91763ce906e9664cdca21466b2bd5e2ac04eb85a1ecf",
                "spell_backward.json",
            ),
            "letter_counting": _File(
                "letter_counting_hard.json",
                "ce96e4f7d3e05b6973afd98a8781cacb663c7b52cb359c248179e3c40ad55ba4",
                "letter_counting.json",
            ),
            "word_sequence_reversal": _File(
                "word_sequence_reversal_hard.json",
                "a401bd82e979ff17c97eb0451d79c633dcf6f73ed538d91bf8242f597b0fb07e",
                "word_sequence_reversal.json",
            ),
            "word_sorting": _File(
                "word_sorting_hard.json",
                "c4d0247ee043b9ae82afaeb12e5705bcb73db1b0a750f765943509325826d03b",
                "word_sorting.json",
            ),
        },
    ),
    "tase": _Set(
        "TASE (Apache-2.0 licence; github.com/cyzcz/Tase)",
        "cyzcz/Tase/5d68f944f6b56423834a48f9f76e3606c76653e7/tasks/token_structure/component_count",
        _tase,
        {
            "letter_in_words": _File(
                "component_count_english.csv",
                "578da8260b6d29ea419199cc356153960211863889c55f05143674010f03b833",
                "english.csv",
            ),
        },
    ),
    "decomp": _Set(
        "Decomposed Prompting (Khot et al. 2023; Apache-2.0 licence; github.com/allenai/DecomP)",
        "allenai/DecomP/8b157f6fe9ff5676ae51bd054f1df7b015adf278/datasets",
        _decomp,
        {
            "third_letters": _File(
                "n5_eg100_pos2_space.json",
                "b73e74be630acf7a64340caf23c2f4628f50be94606ef71a838d0896e9649dd1",
                "letter_cat/n5_eg100_pos2_space.json",
            ),
            "reverse_list": _File(
                "test_10_normal_words.json",
                "b1a317c3ff34e82209f51b845667921479cc5322a9091d7b769bae12d7c77cea",
                "reverse/test_10_normal_words.json",
            ),
        },
    ),
    "bbh": _Set(
        "BIG-Bench Hard (Suzgun et al. 2022; MIT licence; github.com/suzgunmirac/BIG-Bench-Hard)",
        "suzgunmirac/BIG-Bench-Hard/9ee07bd481feebf959a6b59d61ea57bdcf30964d/bbh",
        _bbh,
        {
            "word_sorting": _File(
                "word_sorting.json", "2a6132d2c99f00d0d2eb1113ac6b4a918bd969d863c48749210d969713db8d43"
            ),
        },
    ),
}
TASK_NAMES = list(dict.fromkeys(task for one in SETS.values() for task in one.files))


def rows_of(name: str, tasks: Sequence[str] | None) -> list[Row]:
    """Of all its tasks, unless some are named."""
    chosen = SETS[name]
    if absent := [task for task in tasks or () if task not in chosen.files]:
        raise ToCADError(f"{name} has no {absent[0]} task, only {', '.join(chosen.files)}")
    return [
        {"task": task, "question": question, "answer": answer}
        for task in tasks or chosen.files
        for question, answer in chosen.questions_in(_text_of(name, chosen.files[task]))
    ]


def files_in(folder: Path) -> dict[str, Path]:
    """By task: the sets' files that a user's folder has, under our names or their own."""
    present = {path.name.lower(): path for path in folder.iterdir()} if folder.is_dir() else {}
    names = ((task, name) for one in SETS.values() for task, file in one.files.items() for name in file.names)
    return {task: present[name] for task, name in names if name in present}


def rows_in(folder: object, files: Mapping[str, Path], tasks: Sequence[str] | None) -> list[Row]:
    """From what `files_in` found. They may be of another commit, so no hash is checked."""
    if absent := [task for task in tasks or () if task not in files]:
        raise ToCADError(f"{folder} has no {absent[0]} task, only {', '.join(files)}")
    return [
        {"task": task, "question": question, "answer": answer}
        for task in tasks or files
        for question, answer in _pairs_in(files[task], task)
    ]


def _pairs_in(path: Path, task: str) -> list[tuple[str, str]]:
    """Two sets may have a task of one name. A file's shape tells whose it is."""
    text, its_sets = decoded(path, content_of(path))[0], [one for one in SETS.values() if task in one.files]
    for its_set in its_sets:
        with suppress(LookupError, TypeError, AttributeError, json.JSONDecodeError, csv.Error):
            pairs = list(its_set.questions_in(text))
            if pairs and all(isinstance(one, str) and one for pair in pairs for one in pair):
                return pairs
    raise ToCADError(f"{path} is damaged, or is no file of {' or '.join(one.credit for one in its_sets)}")


def _text_of(name: str, file: _File) -> str:
    url = f"https://raw.githubusercontent.com/{SETS[name].folder}/{file.published_as or file.name}"
    if mirror := os.environ.get(_MIRROR):
        url = f"{mirror.rstrip('/')}/{name}/{file.name}"
    advice = f"with a copy in FOLDER/{name}/{file.name}, set {_MIRROR}=file:///FOLDER"
    return downloaded(url, file.sha256, cache_folder() / name / file.name, SETS[name].credit, advice).read_text("utf-8")
