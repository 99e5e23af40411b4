"""Intervals and paired tests."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

_Z = NormalDist().inv_cdf(0.975)


class Paired(NamedTuple):
    difference: float
    low: float
    high: float
    wins: int
    losses: int
    p: float


def wilson(hits: int, n: int) -> tuple[float, float]:
    """The 95% Wilson interval. In closed form, since importing scipy would add a second to each run."""
    centre, spread = hits + _Z**2 / 2, _Z * (hits * (n - hits) / n + _Z**2 / 4) ** 0.5
    return max(0.0, (centre - spread) / (n + _Z**2)), min(1.0, (centre + spread) / (n + _Z**2))


def share(hits: int, n: int) -> str:
    low, high = wilson(hits, n)
    return f"{hits / n:.2f} [{low:.2f}, {high:.2f}]"


def median_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """The 95% interval from order statistics. Fewer than six values have none."""
    from scipy.stats import quantile_test

    if len(values) < 6:
        return None
    low, high = quantile_test(values).confidence_interval()
    return float(low), float(high)


def paired(first: Sequence[bool], second: Sequence[bool]) -> Paired:
    """First minus second on the same rows: Agresti and Min's 95% interval, and the exact McNemar test."""
    from scipy.stats import binomtest

    wins = sum(a and not b for a, b in zip(first, second, strict=True))
    losses = sum(b and not a for a, b in zip(first, second, strict=True))
    n = len(first) + 2  # half a row is added to each cell
    centre, spread = (wins - losses) / n, _Z * (wins + losses + 1 - (wins - losses) ** 2 / n) ** 0.5 / n
    p = float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0
    return Paired((wins - losses) / len(first), max(-1, centre - spread), min(1, centre + spread), wins, losses, p)
