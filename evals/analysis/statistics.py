"""Intervals and paired tests."""

from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import ROUND_HALF_UP, Decimal
from statistics import NormalDist
from typing import NamedTuple

_Z = NormalDist().inv_cdf(0.975)


class Paired(NamedTuple):
    difference: float
    low: float
    high: float
    n: int
    wins: int
    losses: int
    p: float


def evidence(marks: Iterable[tuple[str, bool]]) -> tuple[float, int]:
    """The hits and the number of rows, from rows' ids and verdicts. A row that ran again counts once, by its mean."""
    runs: Counter[str] = Counter()
    hits: Counter[str] = Counter()
    for row, right in marks:
        runs[row] += 1
        hits[row] += right
    return sum(hits[row] / count for row, count in runs.items()), len(runs)


def wilson(hits: float, n: int) -> tuple[float, float]:
    """The 95% Wilson interval. In closed form, since importing scipy would add a second to each run."""
    centre, spread = hits + _Z**2 / 2, _Z * (hits * (n - hits) / n + _Z**2 / 4) ** 0.5
    return max(0.0, (centre - spread) / (n + _Z**2)), min(1.0, (centre + spread) / (n + _Z**2))


def share(hits: float, n: int) -> str:
    places = 3 if 0 < hits < n and rounded(hits / n, 2) in ("0.00", "1.00") else 2  # 299 of 300 is not all
    return "{} [{}, {}]".format(*(rounded(value, places) for value in (hits / n, *wilson(hits, n))))


def rounded(value: float, places: int) -> str:
    """Half a unit goes away from zero. Python's own formats send it either way, as its binary form happens to fall."""
    return str(Decimal(f"{value:.12f}").quantize(Decimal(10) ** -places, ROUND_HALF_UP))


def median_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """The 95% interval from order statistics. Fewer than six values have none."""
    from scipy.stats import quantile_test

    if len(values) < 6:
        return None
    low, high = quantile_test(values).confidence_interval()
    return float(low), float(high)


def slope_interval(xs: Sequence[float], ys: Sequence[float]) -> tuple[float, float, float] | None:
    """The least-squares slope and its 95% interval. That takes three points, and two different xs."""
    from scipy.stats import linregress, t

    if len(xs) < 3 or len(set(xs)) < 2:
        return None
    line = linregress(xs, ys)
    margin = t.ppf(0.975, len(xs) - 2) * line.stderr if len(set(ys)) > 1 else 0
    return float(line.slope), float(line.slope - margin), float(line.slope + margin)


def paired(first: Sequence[bool], second: Sequence[bool]) -> Paired:
    """First minus second on the same rows, by Tango's score method (Statistics in Medicine 17, 1998).

    The 95% interval holds the differences that the test does not reject, and at 0 the test is McNemar's.
    """
    from scipy.optimize import brentq

    wins = sum(a and not b for a, b in zip(first, second, strict=True))
    losses = sum(b and not a for a, b in zip(first, second, strict=True))
    n = len(first)
    seen = (wins - losses) / n

    def score(difference: float) -> float:
        linear = (2 * n - wins + losses) * difference - wins - losses
        constant = -losses * difference * (1 - difference)
        likeliest_losses = (max(0.0, linear**2 - 8 * n * constant) ** 0.5 - linear) / (4 * n)
        variance = n * (2 * likeliest_losses + difference * (1 - difference))
        return float((wins - losses - n * difference) / max(variance, 1e-18) ** 0.5)

    low = -1.0 if seen == -1 else brentq(lambda difference: score(difference) - _Z, -1, seen)
    high = 1.0 if seen == 1 else brentq(lambda difference: score(difference) + _Z, seen, 1)
    return Paired(seen, low, high, n, wins, losses, 2 * NormalDist().cdf(-abs(score(0))))
