"""A run's figures, from its folder alone, and what a reader must know beside them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import stdev

from tocad.evals.analysis.diagnosis import has_repeated_target
from tocad.evals.analysis.statistics import evidence, wilson
from tocad.evals.analysis.wrapping import Wrapping
from tocad.evals.harness.migrate import FORMAT
from tocad.evals.harness.run_folder import STATUSES, Json, Record, Run
from tocad.models.prices import cost_of
from tocad.programs.calls.answers import read_answer

_ROOM = "Raise the limit with --max-tokens N, or turn thinking off (--reasoning none, or the server's own switch)"
_MEANINGS = {
    "thinking": f"were cut off while the model was thinking, and count as wrong. {_ROOM}",
    "cut_off": "were cut off at the token limit, and count as wrong. If the replies are only long, raise it with "
    "--max-tokens N",
    "filtered": "were stopped by the server's content filter, and count as wrong. Relax the filter to score them",
    "aborted": "were aborted by the server, so there is no score. Look at its log, or lower --concurrency, and resume",
    "failed": "had a call that failed, so there is no score. Resume to try them again",
    "raised": "failed in the program, and count as wrong",
    "unread": "would be right if the program passed its reply through tocad.read_answer",
}
_RAN_WITH = {"temperature": "was sampled at its {} temperature", "reasoning": "thought at its {} level"}
_IF_EMPTY = "The server may put the answer elsewhere, or the chat template may be wrong"
_IF_UNREADABLE = "The model may not be instruction-tuned, or may be too small for the reply's format"


def summarize(run: Run) -> Json:
    settings, reviews = run.settings, []
    results: list[Json] = []
    for program, described in settings["programs"].items():
        counted: set[str] = set()
        for task, planned in described["rows"].items():
            head = {"program": program, "shots": described["shots"], "optimizer": described["optimizer"], "task": task}
            head |= {"uses_python": True} if described.get("uses_python") else {}
            outcomes = _outcomes(run.records.of(program, task), planned)
            results.append(head | outcomes | _spending(run.records.of(program, task), counted, settings["price"]))
        reviews.append(Review(run, program))
    notes = [note for review in reviews for note in review.notes()]
    if cached := sum(result["cached_requests"] for result in results):
        notes.append(f"{cached:,} replies came from the cache, free. Time and cost are those of making them.")
    if adaptations := settings.get("adaptations", []):
        notes.append(f"Requests were adapted: {', '.join(adaptations)}.")
    if ran_with := settings["model"].get("ran_with"):
        how = " and ".join(_RAN_WITH[name].format(value) for name, value in ran_with.items())
        notes.append(f"The model refused or ignored what was asked, and {how}.")
    times = {time for review in reviews for time in review.times}
    problems = [review.problem() for review in reviews]
    # A stage with no demos, or a program with a part left out, is meant to fail at times.
    is_expected = settings["kind"] != "programs" and not all(problems) and not any(one.failed for one in reviews)
    return {
        "format": FORMAT,
        "complete": all(result["accuracy"] is not None for result in results),
        "model": settings["model"],
        "data": settings["data"],
        "measured": [min(times), max(times)] if times else [],
        "results": results,
        "adaptations": adaptations,
        "notes": notes,
        "problem": None if is_expected else next(filter(None, problems), None),
    }


def measured_in_words(times: Sequence[str]) -> str:
    """Empty for rows that do not say."""
    return " to ".join(dict.fromkeys([min(times), max(times)])) + " UTC" if times else ""


class Review:
    """Whatever, other than the model, explains one program's score."""

    def __init__(self, run: Run, program: str) -> None:
        self._program, self._model = program, run.settings["model"]["name"]
        self._described = run.settings["programs"][program]
        self._total = sum(map(sum, self._described["rows"].values()))
        self._causes: Counter[str] = Counter()
        self._examples: dict[str, Record] = {}
        self._answered_by: Counter[str | None] = Counter()
        self.times: set[str] = set()
        self._wrapping = Wrapping()
        for record in run.records_of(program):
            self._wrapping.look_at(record)
            self.times.update(filter(None, (call.get("made") for call in record["calls"])))
            self._causes[cause := _cause(record)] += 1
            self._examples.setdefault(cause, record)
            self._answered_by.update(call["served_by"] for call in record["calls"])
        self.other_models = {name: count for name, count in self._answered_by.most_common(6) if name}
        self.failed = [cause for cause in ("failed", "aborted", "raised") if self._causes[cause]]

    def notes(self) -> Iterator[str]:
        for cause, meaning in _MEANINGS.items():
            if count := self._causes[cause]:
                example = f" ({error:.300})" if (error := self._examples[cause]["error"]) else ""
                yield f"{self._program}: {count:,} of {self._total:,} rows {meaning}{example}."
        if self._wrapping.rows:
            yield f"{self._program}: {self._wrapped()}, and count as wrong."
        for name, count in self.other_models.items():
            replies = self._answered_by.total()
            yield f"{self._program}: {count:,} of {replies:,} replies came from {name}, not from {self._model}."
        if "metric" in self._described:
            yield f"{self._program}: scored by {self._described['metric']}, not by exact match."

    def problem(self) -> str | None:
        """Why the score cannot be taken as it is."""
        causes, spoilt = self._causes, f"so {self._program}'s score is not the model's"
        if self.failed:
            verdict = "the program raised" if self.failed == ["raised"] else "the run is incomplete"
            count = sum(causes[cause] for cause in self.failed)
            return f"{verdict}: {count} rows failed ({self._examples[self.failed[0]]['error'] or '':.400})"
        if causes["thinking"] > self._total / 2:
            return f"most replies were cut off while the model was thinking, {spoilt}. {_ROOM}"
        if self._wrapping.rows > min(causes["correct"], self._total / 20):
            return f"{self._wrapped()}, {spoilt}. Have the server take that wrapping off, or the prompt forbid it"
        if causes["unreadable"] > self._total / 2:
            if not (calls := self._examples["unreadable"]["calls"]):
                return f"{self._program} gave no answer for most rows, and called no model"
            reply = calls[-1]["reply"]
            cause = _IF_UNREADABLE if reply.strip() else _IF_EMPTY
            return (
                f"most replies were empty or unreadable, such as {reply!r:.200}, {spoilt}. {cause}: try `tocad doctor`"
            )
        if causes["thinking"] + causes["cut_off"] + causes["filtered"] + causes["unreadable"] == self._total:
            return f"no row had an answer, {spoilt}: replies were cut off or filtered, as the notes say"
        return None

    def _wrapped(self) -> str:
        share = f"{self._wrapping.rows:,} of {self._total:,} rows"
        return f"{share} have a right reply in a wrapping that cannot be read, such as {self._wrapping.example!r}"


def _cause(record: Record) -> str:
    if record["status"] == "cut_off" and any(call["finish"] == "thinking" for call in record["calls"]):
        return "thinking"
    if record["status"] == "failed" and record["correct"] is not None:
        return "raised"
    answer = record["answer"]
    if record["status"] == "wrong" and answer and answer != record["expected"] == read_answer(answer):
        return "unread"
    return record["status"]


def _outcomes(records: Iterable[Record], planned: list[int]) -> Json:
    statuses: Counter[str] = Counter()
    tallies: Counter[tuple[str, bool]] = Counter()
    marks, right_by_repeat = [], [0] * len(planned)
    for record in records:
        right = record["status"] == "correct"
        statuses[record["status"]] += 1
        right_by_repeat[record["repeat"]] += right
        tallies["repeated_target", right] += has_repeated_target(record)
        tallies["verified", right] += record["verified"] is True
        tallies["directly", right] += record["stages"].get("understood") == []
        tallies["checked", True] += record["verified"] is not None
        if record["correct"] is not None:
            marks.append((record["id"], right))

    def tally(name: str) -> Json:
        return {"n": tallies[name, True] + tallies[name, False], "correct": tallies[name, True]}

    complete = len(marks) == sum(planned)  # a figure over fewer rows would mislead
    hits, n = evidence(marks)
    shares = [right / count for right, count in zip(right_by_repeat, planned, strict=True)]
    return {
        "n": planned[0],
        "accuracy": hits / n if complete else None,
        "interval": wilson(hits, n) if complete else None,
        "repeats": len(planned),
        "spread": stdev(shares) if complete and len(planned) > 1 and len(set(planned)) == 1 else None,
        "runs": sum(planned),
        **{status: statuses[status] for status in STATUSES},
        "not_run": sum(planned) - statuses.total(),
        "repeated_target": tally("repeated_target"),
        "answered_directly": tally("directly"),
        "verified": tally("verified") if tallies["checked", True] else None,
    }


def _spending(records: Iterable[Record], counted: set[str], price: list[float] | None) -> Json:
    """Tokens count as requested. Time and money count each reply once, at what it took when it was made."""
    requests = cached = tokens_in = tokens_out = paid_in = paid_out = discounted = stored = 0
    seconds, known = 0.0, True
    for call in (call for record in records for call in record["calls"]):
        known = known and None not in (call["tokens_in"], call["tokens_out"])  # a server may leave its usage out
        its_in, its_out = call["tokens_in"] or 0, call["tokens_out"] or 0
        requests, cached = requests + 1, cached + call["cached"]
        tokens_in, tokens_out = tokens_in + its_in, tokens_out + its_out
        if call["id"] not in counted:
            counted.add(call["id"])
            paid_in, paid_out, seconds = paid_in + its_in, paid_out + its_out, seconds + call["seconds"]
            discounted += call.get("tokens_cached", 0)
            stored += call.get("tokens_stored", 0)
    return {
        "requests": requests,
        "cached_requests": cached,
        "tokens_in": tokens_in if known else None,
        "tokens_out": tokens_out if known else None,
        "seconds": round(seconds, 2),
        "cost": cost_of(paid_in, paid_out, price, discounted, stored) if price and known else None,
    }
