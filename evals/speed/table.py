"""The benchmark's report, as a table."""

from typing import Any

from tocad.terminal import aligned


def describe_report(report: dict[str, Any]) -> str:
    table = [["engine", "rows", "rows/s", "ours is", "tokens computed/requested", "matrix rate", "peak", "same text"]]
    table += [
        [
            result["engine"],
            str(result["rows"]),
            f"{result['rows_per_second']:.3f}",
            f"{result['ours_is_faster_by']:.1f}x",
            f"{result['tokens_computed'] or '?'}/{result['tokens_requested']}",
            f"{result['share_of_matrix_rate']:.0%}" if result["share_of_matrix_rate"] else "",
            f"{result['peak_gb']:.1f} GB" if result["peak_gb"] else "",
            f"{result['same_text']}/{result['requests']}",
        ]
        for result in report["engines"]
    ]
    return (
        f"{report['model']} ({report['dtype']}); matrix products run at {report['matrix_gflops']:.0f} GFLOP/s\n\n"
        f"{aligned(table)}\n\n"
        f"The real run took {report['real_run_seconds']:.0f} s, {report['overhead']:.1%} of it outside the engine."
    )
