"""Tables and figures for a paper."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.support.able import Able
from tocad.evals.analysis.statistics import share
from tocad.evals.report.cells import Figure, Table
from tocad.evals.report.comparisons import findings_in
from tocad.evals.report.latex import as_latex
from tocad.evals.report.scores import score_tables
from tocad.evals.report.series import gather
from tocad.evals.report.tables import all_tables

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")


def complaints(files, layout):
    """What LaTeX says of boxes and floats that do not fit."""
    body = "".join(rf"\input{{{file}}}\clearpage " for file in files)
    packages = r"\usepackage{booktabs,array}"
    Path("article.tex").write_text(
        rf"\documentclass[{layout}]{{article}}{packages}\begin{{document}}{body}\end{{document}}"
    )
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "article.tex"], capture_output=True, check=False)
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, re.findall(r"\n!.*\n.*", log)
    return re.findall(r"Overfull.*|Float too large.*|.*multiply defined", log)


@needs_latex
@pytest.mark.slow
def test_the_tables_of_all_published_runs_fit_a_page():
    series, _ = gather([ROOT / "results"])
    findings = findings_in([one for one in series if one.kind != "stages"])
    tables = [*score_tables(series), *all_tables(series, findings)]
    for table in tables:
        Path(f"{table.name}.tex").write_text(as_latex(table))
    files = [table.name for table in tables]
    assert len(files) > 20
    assert complaints(files, "onecolumn") + complaints(files, "twocolumn") == []


@needs_latex
def test_long_names_and_many_columns_fit_and_a_wide_box_would_be_found():
    names = ["W" * 80, "a/b_c" * 20, r"\input{x} 5% & #1", "\x07bell"]
    lines = [[name, *(Figure(f"{share(n, 1000)} n=1000") for n in range(20))] for name in names * 15]
    Path("big.tex").write_text(
        as_latex(Table("big", "T", "M" * 200, ["name", *(f"task {n}" for n in range(20))], lines))
    )
    assert complaints(["big"], "onecolumn") + complaints(["big"], "twocolumn") == []
    assert Path("big.tex").read_text().count("n=1000") == 60 * 20
    Path("wide.tex").write_text(r"\noindent\rule{400pt}{1pt}")
    assert complaints(["wide"], "onecolumn")


def test_many_tasks_are_rows_with_a_mean_and_the_best_in_bold(tocad):
    tocad("report", ROOT / "results/all")
    text = Path("report/scores.tex").read_text()
    assert r"spell\_inverse & \textbf{1.00} {[}0.84,~1.00{]} & 0.90" in text
    assert ("Rows per task: 20." in text, r"\label{tab:scores}" in text, "Mean & " in text) == (True, True, True)


def test_a_large_run_is_one_heat_map_and_one_grid(serve, tocad):
    models = [f"openai/model-{n}" for n in range(4)]
    argv = [
        "run",
        "--base-url",
        serve(script=Able()).url,
        "--model",
        *models,
        "--task",
        "all",
        "--limit",
        1,
        "--out",
        "run",
    ]
    argv += ["--program", "tocad", "fs4"]
    grid = tocad(*argv).out.splitlines()
    assert [line.split() for line in grid[2:4]] == [["program", *models], ["tocad", *["1.000"] * 4]]
    assert len(tocad(*argv, "--details").out.splitlines()) > 4 * 2 * 9
    tocad("report", "run")
    for name in ("accuracy", "cost", "errors", "lengths"):
        width, height = re.search(r'width="(\d+)" height="(\d+)"', Path(f"report/{name}.svg").read_text()).groups()
        assert (int(width), int(height) < 300) == (340, True)
        assert Path(f"report/{name}.pdf").read_bytes().startswith(b"%PDF")
    assert int.from_bytes(Path("report/accuracy.png").read_bytes()[20:24]) < 1000  # its height
