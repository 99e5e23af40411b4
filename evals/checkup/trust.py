"""How far ToCAD+'s `verified` can be trusted on a model, by a small run on dev rows."""

from itertools import cycle, islice
from typing import Any

from tocad.data.load import load_sample
from tocad.data.tasks import PAPER_TASKS, Row
from tocad.evals.analysis.statistics import share
from tocad.evals.checkup.findings import Check
from tocad.evals.harness.entry import entries_for
from tocad.evals.harness.scoring import score_in_memory

# Half are ordinary words. The others are where a check is likeliest to be fooled.
_SOURCES = ("frequent", "absent", "frequent", "identifiers")


def trust(lm: Any, dev_rows: list[Row]) -> Check:
    records, _ = score_in_memory(entries_for("tocad-plus", PAPER_TASKS), dev_rows, lm)
    rows = len(records)
    verified = [record for record in records if record["verified"]]
    false = [record for record in verified if not record["correct"]]
    right, trusted = sum(bool(record["correct"]) for record in records), len(verified) - len(false)
    found = f"tocad-plus got {right} of {rows} rows right and verified {len(verified)}"
    if verified:
        found += f", of which {trusted} were right: {share(trusted, len(verified))}"
    remedy = None
    if false:
        example = "{task} on {word} gave {answer}".format_map(false[0])
        remedy = f"Do not rely on `verified` with this model: {example}. A larger --rows shows how often."
    elif 2 * len(verified) < rows:
        remedy = "Few answers are verified. Try `tocad optimize --program tocad-plus --optimizer routes`."
    details = {"rows": rows, "right": right, "verified": len(verified), "verified_and_right": trusted}
    return Check("verified", "warning" if remedy else "ok", found, remedy, details)


def rows_to_try(count: int) -> list[Row]:
    pools = {one: load_sample(None, count, tasks=PAPER_TASKS, words=one, split="dev")[0] for one in set(_SOURCES)}
    turns = islice(zip(cycle(_SOURCES), cycle(PAPER_TASKS)), count)
    # Each row has a word of its own, since rows that share one would share its errors.
    return [[row for row in pools[source] if row["task"] == task][place] for place, (source, task) in enumerate(turns)]
