"""One row's record, for a person to read."""

from collections.abc import Mapping, Sequence
from typing import Any

from tocad.data.tasks import subject_of
from tocad.evals.harness.run_folder import Json
from tocad.programs.running.ledger import Ledger
from tocad.terminal import aligned, printable

_NO_ANSWER = {
    "cut_off": "(cut off at the token limit: raise --max-tokens)",
    "filtered": "(stopped by the server's content filter)",
}


def describe_stages(record: Json) -> str:
    stages = record["stages"]
    checks = stages["checks"] if isinstance(stages.get("checks"), dict) else {}

    def line(stage: str, value: Any) -> list[str]:
        if value is None:
            return [stage, _NO_ANSWER.get(record["status"], "(no readable reply)"), ""]
        text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
        return [
            stage,
            text or '""',
            {"True": "check agreed", "False": "check disagreed"}.get(str(checks.get(stage)), ""),
        ]

    table = [["word" if "word" in record else "text", subject_of(record), ""]]
    if "letters" in stages and "edited" in stages:
        table += [line("atomize", stages["letters"]), line("manipulate", stages["edited"])]
        table += [line("reconstruct", record["answer"])]
    verified = {True: "verified", False: "not verified", None: ""}[record["verified"]]
    table += [[*line("answer", record["answer"])[:2], verified]]
    table += [["true answer", record["expected"] or '""', "match" if record["correct"] else "no match"]]
    return aligned(table)


def describe_ledger(record: Mapping[str, Any]) -> str:
    return f"{Ledger(record['ledger'])}\n\n" if record.get("ledger") else "(the program gave no ledger of steps)\n\n"


def describe_calls(calls: Sequence[Json]) -> str:
    """Each call must have its `messages`."""
    lines = []
    for number, call in enumerate(calls, 1):
        lines.append(f"--- call {number}: {call['stage'] or 'unnamed'} ---")
        lines += [f"[{turn['role']}] {turn['content']}" for turn in call["messages"]]
        lines += [f"[reply] {call['reply']}", "", ""]
    return printable("\n".join(lines))
