"""The benchmark's report, as a table."""

from typing import Any

from tocad.evals.analysis.statistics import share
from tocad.terminal import aligned

_COLUMNS = [
    "engine",
    "dtype",
    "rows",
    "rows/s",
    "ours is",
    "accuracy",
    "tokens computed/requested",
    "matrix rate",
    "peak",
    "same text",
]


def describe_report(report: dict[str, Any]) -> str:
    table, time = [_COLUMNS, *map(_cells, report["engines"])], report["time"]
    return (
        f"{report['model']} on {report['machine']}\n"
        f"{report['dtype']} matrix products run at {report['matrix_gflops']:.0f} G operations a second\n\n"
        f"{aligned(table)}\n\n"
        f"Our run took {report['real_run_seconds']:.0f} s:\n"
        f"  {time['tokens']:,} tokens computed, at {1000 * time['seconds_per_token']:.1f} ms each in a full step\n"
        f"  {time['nearly_empty_seconds']:.0f} s more in {time['nearly_empty_steps']:,} nearly empty steps, "
        f"with {time['drafts_rejected']:,} drafted tokens that the model turned down\n"
        f"  {report['overhead']:.1%} outside the engine"
        + (f"\n  attention is {time['attention_share']:.0%} of the engine's time" if time["attention_share"] else "")
    )


def _cells(result: dict[str, Any]) -> list[str]:
    return [
        result["engine"],
        result["dtype"] or "",
        str(result["rows"]),
        f"{result['rows_per_second']:.3f}",
        f"{result['ours_is_faster_by']:.1f}x",
        share(round(result["accuracy"] * result["rows"]), result["rows"]),
        f"{result['tokens_computed'] or '?'}/{result['tokens_requested']}",
        f"{result['share_of_matrix_rate']:.0%}" if result["share_of_matrix_rate"] else "",
        f"{result['peak_gb']:.1f} GB" if result["peak_gb"] else "",
        f"{result['same_text']}/{result['requests']}",
    ]
