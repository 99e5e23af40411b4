import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections import Counter
from importlib import import_module
from pathlib import Path

import dspy
import pytest

import tocad
from tests.conftest import ROOT, saved_rows, start_python
from tests.support.able import Able
from tests.support.scripted import Truthful, scripted_lm
from tocad.cli import _COMMANDS
from tocad.command import Parser

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def call(*argv, **options):
    result = subprocess.run([str(arg) for arg in argv], capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_works_beside_a_users_own_modules(source, serve, tmp_path):
    clutter = shutil.ignore_patterns(".*", "build", "dist", "runs", "*.egg-info", "__pycache__", "venv")
    checkout, site = shutil.copytree(ROOT, tmp_path / "checkout", ignore=clutter), tmp_path / "site"
    if source == "wheel":
        call(sys.executable, "-m", "build", "--no-isolation", "--wheel", checkout)
        (requirement,) = (checkout / "dist").glob("*.whl")
    else:
        for step in (["init"], ["add", "."], ["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-mt"]):
            call("git", *step, cwd=checkout)
        requirement = f"git+{checkout.as_uri()}"
    call(sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", site, requirement)

    for own in ("signatures.py", "programs/__init__.py", "data/__init__.py"):
        Path(own).parent.mkdir(exist_ok=True)
        Path(own).write_text("raise SystemExit('the user\\'s module was imported')")
    # -S leaves out any editable install, which would hide a file missing from the wheel.
    path = os.pathsep.join([str(site), str(tmp_path), sysconfig.get_path("purelib")])
    command, environment = [sys.executable, "-S", site / "bin" / "tocad"], {**os.environ, "PYTHONPATH": path}
    Path("mine.py").write_text("import tocad\nclass Mine(tocad.Direct): pass")
    argv = ["--program", "tocad", "mine.py:Mine", "--limit", 1, "--split", "dev", "--out", "run"]
    call(*command, "run", *serve().flags, *argv, env=environment)
    assert [row["correct"] for row in saved_rows("run")] == [True] * 6
    shipped = {file.relative_to(site / "tocad") for file in (site / "tocad").rglob("*.*")}
    for folder in ("data", "evals", "models", "plans", "probes", "programs", "signatures"):
        assert {file.relative_to(checkout) for file in (checkout / folder).rglob("*.*")} <= shipped


@pytest.mark.slow
def test_only_local_models_need_the_extra(serve, tmp_path):
    (site := tmp_path / "site-packages").mkdir()  # dill tells installed modules by this name
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if not package.name.startswith(("torch", "transformers", "accelerate", "safetensors")):
            (site / package.name).symlink_to(package)
    flags = " ".join(serve().flags)
    remote = [f"run --limit 1 --out run {flags}", f"doctor {flags}", f"probe spelling --limit 1 {flags}", "report run"]
    local = ["run", "edit hi --delete i", "bench", "probe attention"]
    code = "import sys; from tocad.cli import dispatch; print([dispatch(one.split()) for one in sys.argv[1:]])"
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(ROOT), str(site)])}
    command = [sys.executable, "-S", "-c", code, *remote, *local]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.stdout.splitlines()[-1] == "[0, 0, 0, 0, 1, 1, 1, 1]", result.stderr
    assert (result.stderr.count('pip install ".[local]"'), "Traceback" in result.stderr) == (4, False)


def test_every_public_name_resolves():
    assert [getattr(tocad, name).__name__ for name in tocad.__all__] == tocad.__all__


@pytest.fixture
def scripted_default(monkeypatch):
    def script(turns):
        return "Answer: unsure" if "first half" in turns[-1]["content"] else Able()(turns)

    monkeypatch.setattr(tocad, "load_lm", lambda *args, **options: scripted_lm(script), raising=False)
    yield
    dspy.configure(lm=None)


@pytest.mark.parametrize(
    ("script", "printed"),
    [
        ("compose.py", "clk"),
        ("own_stage.py", "heallo"),
        ("own_rule.py", "plannet"),
        ("own_tasks.py", "... --- ... True"),
        ("own_checked_stage.py", "heallo True"),
        ("optimize_and_reload.py", "heo"),
    ],
)
def test_examples(script, printed, scripted_default, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [script])
    runpy.run_path(str(ROOT / "examples" / script), run_name="__main__")
    assert capsys.readouterr().out.splitlines()[-1] == printed


def test_the_compact_adapter_refuses_fields_that_it_cannot_tell_apart():
    with dspy.context(lm=scripted_lm(lambda _turns: "yes"), adapter=tocad.CompactAdapter()):
        assert dspy.Predict("word -> verdict")(word="hello").verdict == "yes"
        with pytest.raises(tocad.ToCADError, match="one output field"):
            dspy.Predict("word -> first, second, third")(word="hello")


def also_dspys_format(turns):
    asked = re.search(r"<question>\n(.*)\n", turns[-1]["content"])
    return f"<answer>{Truthful().solve(asked[1])}</answer>" if asked else Truthful()(turns)


def test_the_tutorial_leads_to_a_report(tocad_command, serve):
    text, server = (ROOT / "docs/program.md").read_text("utf-8").replace("\\\n", " "), serve(script=also_dspys_format)
    Path("mine.py").write_text(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1])
    steps = text.partition("## What a program must do")[0].replace("http://localhost:8000/v1", server.url)
    for command in re.findall(r"^tocad (.*)", steps, re.MULTILINE):
        assert tocad_command(*command.split()).status == 0
    assert [row["correct"] for row in saved_rows("runs/first")] == [True] * 180
    assert "cannot tell Mine from" in Path("report/report.html").read_text("utf-8")


@pytest.mark.slow
def test_the_example_scores_a_program_inside_inspect_ai(serve, monkeypatch):
    class DeletesForInserting(Truthful):
        def edits(self, letter, task, target, new, **settings):
            return super().edits(letter, "deletion" if task == "insertion" else task, target, new, **settings)

    server = serve(script=DeletesForInserting())
    monkeypatch.setenv("XDG_DATA_HOME", str(Path.cwd()))  # for inspect_ai's own files
    shutil.copy(ROOT / "examples/inspect_solver.py", ".")
    options = ["-T", "model=openai/mock", "-T", f"base_url={server.url}", "-T", "rows=2", "--log-format", "json"]
    _, errors = start_python("-m", "inspect_ai", "eval", "inspect_solver.py", *options).communicate()
    log = json.loads(next(Path("logs").glob("*.json")).read_text("utf-8"))
    assert log["status"] == "success", errors
    scores = Counter((one["metadata"]["task"], one["scores"]["same_letters"]["value"]) for one in log["samples"])
    assert scores == {("deletion", "C"): 2, ("insertion", "I"): 2, ("substitution", "C"): 2}


def test_the_example_of_an_own_program(tocad_command, serve):
    program = f"{ROOT / 'examples/own_program.py'}:SpellFirst"
    tocad_command("run", *serve(script=also_dspys_format).flags, "--program", program, "--limit", 1, "--out", "run")
    assert [(row["correct"], len(row["calls"])) for row in saved_rows("run")] == [(True, 2)] * 3


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text("utf-8")], ids=lambda p: p.name
)
def test_python_snippets_print_what_they_say(page, scripted_default, capsys):
    code = "\n".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", code)


def test_documented_commands_parse(monkeypatch):
    monkeypatch.setattr(Parser, "run", lambda self, action, argv: self.read(argv))
    text = "\n".join(page.read_text("utf-8") for page in PAGES).replace("\\\n", " ")
    commands = re.findall(r"^ *tocad (\w+)([^#\n]*)", "\n".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)), re.M)
    assert {name for name, _ in commands} == set(_COMMANDS)
    for name, rest in commands:
        rest = rest.replace("$p", "tocad").replace("$o", "gepa")
        import_module(f"tocad.{_COMMANDS[name][0]}").main(shlex.split(rest))


@every_page
def test_links_lead_somewhere(page):
    def is_there(file, heading):
        path = page.parent / file if file else page
        if not (heading and path.exists()):
            return path.exists()
        titles = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.MULTILINE)
        return heading in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]

    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    assert [target for target in targets if not is_there(*target)] == []


def test_module_commands():
    names = ("run", "edit", "optimize", "stages", "ablate", "reproduce", "report", "bench")
    modules = [*(f"evals.{name}" for name in names), "probes.run", "tocad"]
    for process in [start_python("-m", module, "--help") for module in modules]:
        assert (process.communicate()[0].startswith("usage: tocad"), process.returncode) == (True, 0)
