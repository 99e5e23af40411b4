"""Figures that others have published, on other models than ours."""

from typing import NamedTuple

# The paper's (arXiv 2502.08180): deletion, insertion and substitution, on CUTE's 1,000 rows each.
TABLE_1 = {
    "GPT-3.5": {
        "fs1": (0.875, 0.159, 0.663),
        "fs4": (0.903, 0.162, 0.439),
        "cot": (0.850, 0.050, 0.506),
        "tocad": (0.948, 0.898, 0.937),
    },
    "GPT-4o-mini": {
        "fs1": (0.839, 0.382, 0.662),
        "fs4": (0.864, 0.404, 0.651),
        "cot": (0.881, 0.462, 0.788),
        "tocad": (0.918, 0.813, 0.916),
    },
    "Llama3-8B": {
        "fs1": (0.469, 0.070, 0.145),
        "fs4": (0.572, 0.071, 0.331),
        "cot": (0.504, 0.124, 0.310),
        "tocad": (0.722, 0.638, 0.732),
    },
    "Gemma2-9B": {
        "fs1": (0.463, 0.061, 0.293),
        "fs4": (0.487, 0.110, 0.295),
        "cot": (0.584, 0.102, 0.444),
        "tocad": (0.769, 0.510, 0.694),
    },
}
# With 0, 1, 2 and 3 demos. The paper names no model or task.
TABLE_2 = {
    "atomize": (0.993, 0.997, 0.997, 0.999),
    "manipulate": (0.896, 0.927, 0.937, 0.892),
    "reconstruct": (0.636, 0.673, 0.685, 0.671),
}


class Benchmark(NamedTuple):
    title: str
    protocol: str
    best: dict[str, tuple[float, str]]
    """By task: the highest accuracy that we know of, and whose it is."""


_CUTE = {
    **{"spell": 1.0, "spell_inverse": 1.0, "contains_char": 0.797, "contains_word": 0.997, "orth": 0.914, "sem": 0.926},
    **{"deletion": 0.740, "insertion": 0.159, "substitution": 0.555, "swap": 0.131},
    **{"del_word": 0.933, "ins_word": 0.817, "sub_word": 0.969, "swap_word": 0.830},
}
_OPUS = "Claude 3 Opus"
BENCHMARKS = {
    "cute": Benchmark(
        "CUTE",
        "Its authors' figures (arXiv 2409.15452) are for all 1,000 rows, 4-bit weights and one prompt with four "
        "examples and a prefilled answer. Of our programs, only cute asks in that way.",
        {task: (best, "the best of 11 open models") for task, best in _CUTE.items()},
    ),
    "embers": Benchmark(
        "Embers of Autoregression",
        "Its authors' figures are for one prompt to each model, and count a reply that contains the answer as right. "
        "Those for sentences are over three sets, of which ours is the most probable.",
        {
            "rot13_word": (0.72, _OPUS),
            "rot12_encode": (0.28, _OPUS),
            "rot12_decode": (0.0, _OPUS),
            "rot13_sentence": (0.62, _OPUS),
            "first_letters": (0.77, _OPUS),
            "second_letters": (0.19, "Llama 3 70B"),
            "pig_latin": (0.59, _OPUS),
        },
    ),
    "reasoning-gym": Benchmark(
        "Reasoning Gym",
        "These are the shares of its authors' stored replies that have full marks, on 50 rows of the hard setting, "
        "from one prompt to a model that thinks. Its own scores also give partial credit.",
        {
            "spell_backward": (0.94, "o3-mini"),
            "letter_counting": (0.98, "o3-mini"),
            "word_sequence_reversal": (1.0, "o3-mini"),
            "word_sorting": (0.92, "o3-mini"),
        },
    ),
    "decomp": Benchmark(
        "DecomP",
        "Its authors' figure is for their own decomposed prompts, on all 100 rows.",
        {"third_letters": (0.97, "DecomP on GPT-3")},
    ),
    "bbh": Benchmark(
        "BIG-Bench Hard",
        "The figure is the Meta-Prompting paper's best without code, on all 250 rows. With Python, it has .996.",
        {"word_sorting": (0.852, "GPT-4")},
    ),
    "charbench": Benchmark(
        "CharBench",
        "Its authors' figures (arXiv 2508.02591) are for one prompt without examples, whose whole reply must be the "
        "number, and leave failed requests out.",
        {
            "count_unique_chars": (0.6551, "GPT-4o"),
            "count_character_frequency": (0.8945, "GPT-4o"),
            "find_first_occurrence": (0.6465, "GPT-4o"),
            "find_last_occurrence": (0.6314, "GPT-4o"),
        },
    ),
}


def benchmark_of(source: str, task: str) -> str | None:
    """CharBench comes as a file of the user's, so it is known by its tasks' names."""
    return next(
        (name for name, one in BENCHMARKS.items() if task in one.best and name in (source.lower(), "charbench")), None
    )
