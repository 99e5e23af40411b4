"""Intervals and paired tests."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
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


def effective_size(values: Sequence[float], groups: Sequence[Hashable]) -> float:
    """How many independent rows these are worth, if those of a group may go wrong together (Kish's design effect).

    Where all values are equal, nothing shows how far they do, so each group counts as one row.
    """
    n, sums, mean = len(values), dict.fromkeys(groups, 0.0), sum(values) / len(values)
    if len(sums) == n or len(set(values)) == 1:
        return len(sums)
    for value, group in zip(values, groups, strict=True):
        sums[group] += value - mean
    apart, together = sum((value - mean) ** 2 for value in values), sum(total**2 for total in sums.values())
    return max(len(sums), n * apart / max(apart, together))


def wilson(hits: float, n: float) -> tuple[float, float]:
    """The 95% Wilson interval. In closed form, since importing scipy would add a second to each run."""
    centre, spread = hits + _Z**2 / 2, _Z * (hits * (n - hits) / n + _Z**2 / 4) ** 0.5
    return max(0.0, (centre - spread) / (n + _Z**2)), min(1.0, (centre + spread) / (n + _Z**2))


def share(hits: float, n: float) -> str:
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


def paired(first: Sequence[bool], second: Sequence[bool], groups: Sequence[Hashable] | None = None) -> Paired:
    """First minus second on the same rows, by Tango's score method (Statistics in Medicine 17, 1998).

    The 95% interval holds the differences that the test does not reject, and at 0 the test is McNemar's.
    With `groups`, the rows count for their `effective_size`.
    """
    from scipy.optimize import brentq

    leads = [a - b for a, b in zip(first, second, strict=True)]
    counts, seen = (len(leads), leads.count(1), leads.count(-1)), sum(leads) / len(leads)
    weight = effective_size(leads, groups) / len(leads) if groups else 1
    n, wins, losses = (weight * count for count in counts)

    def score(difference: float) -> float:
        linear = (2 * n - wins + losses) * difference - wins - losses
        constant = -losses * difference * (1 - difference)
        likeliest_losses = (max(0.0, linear**2 - 8 * n * constant) ** 0.5 - linear) / (4 * n)
        variance = n * (2 * likeliest_losses + difference * (1 - difference))
        return float((wins - losses - n * difference) / max(variance, 1e-18) ** 0.5)

    low = -1.0 if seen == -1 else brentq(lambda difference: score(difference) - _Z, -1, seen)
    high = 1.0 if seen == 1 else brentq(lambda difference: score(difference) + _Z, seen, 1)
    return Paired(seen, low, high, *counts, 2 * NormalDist().cdf(-abs(score(0))))
