"""Turn runs and probes into one self-contained HTML page, and Markdown, CSV and LaTeX tables."""

from collections.abc import Sequence
from pathlib import Path

from tocad.command import Argv, Parser
from tocad.evals.report.folder import replace_report


def main(argv: Argv = None) -> int:
    parser = Parser("report", __doc__, "runs/cute runs/probes --out report")
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="a run, probes' results, or a folder of them")
    parser.add_argument("--out", type=Path, default=Path("report"), metavar="FOLDER", help="default: %(default)s")
    return parser.run(lambda args: write_report(args.runs, args.out), argv)


def write_report(folders: Sequence[Path], out: Path) -> None:
    from tocad.evals.report.series import gather

    series, probes = gather(folders)

    from vl_convert import vegalite_to_pdf, vegalite_to_png, vegalite_to_svg

    from tocad.evals.report.charts import all_charts, paper_figures
    from tocad.evals.report.comparisons import findings_in
    from tocad.evals.report.formats import as_csv, as_markdown
    from tocad.evals.report.latex import as_latex
    from tocad.evals.report.page import as_page
    from tocad.evals.report.scores import score_tables
    from tocad.evals.report.tables import all_tables

    findings = findings_in([one for one in series if one.kind != "stages"])
    tables, charts = all_tables(series, findings), all_charts(series)
    in_latex = {f"{table.name}.tex": as_latex(table) for table in (*score_tables(series), *tables)}
    files: dict[str, bytes | str] = {
        "report.html": as_page(series, findings, tables, charts, probes),
        "tables.md": "\n".join(map(as_markdown, tables)),
        "tables.tex": "\n".join(in_latex.values()),
        **in_latex,
    }
    files |= {f"{table.name}.csv": as_csv(table) for table in tables}
    files |= {f"{name}.png": vegalite_to_png(chart, scale=2) for name, chart in charts.items()}
    for name, figure in paper_figures(series).items():
        files |= {f"{name}.pdf": vegalite_to_pdf(figure), f"{name}.svg": vegalite_to_svg(figure)}
    replace_report(out, files)
    print(f"Wrote {out / 'report.html'}, with tables and figures beside it")
