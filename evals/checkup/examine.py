"""The checks that apply to any model, and the order in which all are made."""

import platform
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import psutil
from dspy import lm15

from tocad import __version__
from tocad.data.tasks import solved_row
from tocad.evals.checkup.findings import Check, Findings
from tocad.evals.checkup.spelling import spelling, words_to_spell
from tocad.evals.checkup.trust import rows_to_try, trust
from tocad.evals.harness.entry import entries_for
from tocad.evals.harness.scoring import score_in_memory
from tocad.extras import versions_of
from tocad.models.call_log import CallLog
from tocad.models.describe import model_record
from tocad.models.load import build_lm
from tocad.models.meter import Budget
from tocad.models.settings import ModelSettings
from tocad.terminal import describe
from tocad.thinking import shows_thinking

_PACKAGES = ("dspy", "torch", "transformers", "accelerate", "openai", "datasets")
_CALLS_AT_ONCE, _TOKENS_EACH = 8, 16
_SERVER_REMEDY = "Check --model, --base-url and --api-key-env; --extra-body '{\"NAME\": null}' drops a refused field."
_LOCAL_REMEDY = "If that names no remedy, try another --dtype, or serve the model and use --base-url."

Checks = dict[str, Callable[[Any], Check]]


def examine(settings: ModelSettings, token_budget: int | None, rows: int, words: str | None = None) -> Findings:
    """A check that raises ends the examination, since the later ones rest on it."""
    on_rows = _checks_on_rows(rows, words)  # an unknown language is refused before the model loads
    findings, name = Findings({"name": settings.name}, _system()), "model"
    try:
        lm = build_lm(replace(settings, cache=False))  # a cached reply would prove nothing
        lm.num_retries, lm.engine.budget = 1, Budget(tokens=token_budget)
        findings.model = model_record(lm)
        for name, check in (_checks_for(settings) | on_rows).items():  # noqa: B007 (the handler reads it)
            findings.checks.append(check(lm))
    except Exception as error:  # whatever it is, the report is what the user came for
        remedy = _SERVER_REMEDY if settings.is_remote else _LOCAL_REMEDY
        findings.checks.append(Check(name, "failed", describe(error), remedy, {"error": type(error).__name__}))
    return findings


def _checks_on_rows(rows: int, language: str | None) -> Checks:
    if language:
        return {"spelling": partial(spelling, words=words_to_spell(rows, language), language=language)}
    return {"verified": partial(trust, dev_rows=rows_to_try(rows))} if rows else {}


def _checks_for(settings: ModelSettings) -> Checks:
    common: Checks = {"speed": _speed, "stages": _stages}
    if settings.is_remote:
        return {"server": _server, **common}

    from tocad.evals.checkup import local

    return {"device": local.device, "dtype": local.dtype, "path": local.path, "exactness": local.exactness, **common}


def _system() -> dict[str, Any]:
    return {
        "platform": platform.platform(),
        "python": platform.python_version(),
        "cores": psutil.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 1e9, 1),
        "versions": {"tocad": __version__} | versions_of(_PACKAGES),
    }


def _server(lm: Any) -> Check:
    log = CallLog(lm, {})
    with log.recording():
        lm("Say OK.", max_tokens=lm.kwargs["max_tokens"] or 16)
    (call,), adaptations = log.calls, sorted(lm.engine.adaptations)
    found = f"{lm.engine.backend.identity['server']} answers" + "".join(f"; {change}" for change in adaptations)
    details = {"adaptations": adaptations, "call": call}
    thinks = "room for reasoning" in adaptations or call["finish"] == "thinking" or shows_thinking(call["reply"])
    doubts = {
        f"it answers as {call['served_by']}": call["served_by"] and "If that is another model, correct --model.",
        "the model thinks": thinks
        and lm.engine.settings.reasoning == "none"
        and "Its thinking cannot be turned off by request: turn it off in the server, or expect more tokens.",
        "it reports no usage": call["tokens_out"] is None and "Tokens and cost will show as unknown.",
    }
    if remedies := {doubt: remedy for doubt, remedy in doubts.items() if remedy}:
        return Check("server", "warning", f"{found}; {'; '.join(remedies)}", " ".join(remedies.values()), details)
    return Check("server", "ok", found, details=details)


def _speed(lm: Any) -> Check:
    def tokens_for(start: int) -> int | None:
        asked = (lm15.Message.user(f"Write fifty numbers in a row, with commas between them, from {start}"),)
        config = lm15.Config(max_tokens=_TOKENS_EACH, temperature=0.0)
        tokens: int | None = lm(lm15.Request(model=lm.model, messages=asked, config=config)).usage.output_tokens
        return tokens

    at_once, began = min(_CALLS_AT_ONCE, lm.engine.concurrency), time.perf_counter()
    with ThreadPoolExecutor(at_once) as pool:
        counts = list(pool.map(tokens_for, range(1, at_once + 1)))
    seconds = time.perf_counter() - began
    if None in counts:
        return Check("speed", "ok", f"{at_once} short calls at once took {seconds:.1f} s", details={"seconds": seconds})
    rate = sum(filter(None, counts)) / seconds
    found = f"{rate:.0f} tokens written per second, over {at_once} short calls at once"
    remedy = "A run will take hours: try a GPU, --dtype int8 on a CPU, or a smaller model." if rate < 5 else None
    return Check("speed", "warning" if remedy else "ok", found, remedy, {"tokens_per_second": rate, "seconds": seconds})


def _stages(lm: Any) -> Check:
    row = solved_row("insertion", {"word": "hello", "target": "e", "new": "a"})
    (record,), _ = score_in_memory(entries_for("tocad", [row["task"]]), [row], lm)
    lists = [record["stages"][name] for name in ("letters", "edited")]
    outputs = [row["word"], *(None if items is None else " ".join(items) for items in lists), record["answer"]]
    found = " -> ".join("?" if output is None else output for output in outputs)
    remedy = {
        "correct": None,
        "cut_off": "A reply was cut off. If it was only long, raise --max-tokens; --json shows it.",
        "filtered": "The server's content filter stopped a reply: relax it.",
        "unreadable": "A reply was not in the format asked for; --json shows it. Use an instruction-tuned model.",
    }.get(record["status"], f"It should be {row['answer']}. Many models of 1B parameters or fewer cannot spell.")
    return Check("stages", "warning" if remedy else "ok", found, remedy, {"row": record})
