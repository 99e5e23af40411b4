"""Replay the same real ToCAD and FS-4 requests through several engines, with no reply cache."""

import argparse
import json
import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any, TypeVar

from tocad.command import Argv, Parser, describe, exit_with, say
from tocad.errors import ToCADError
from tocad.evals import flags
from tocad.models.names import API_PREFIX, DTYPES

T = TypeVar("T")
_RIVALS = ("single", "padded", "continuous")


def main(argv: Argv = None) -> int:
    parser = Parser("bench", __doc__, "", "--base-url http://localhost:8080/v1", "--dtype int8 --against")
    add, count = parser.add_argument, flags.whole_number(1)
    add("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct", help="a local model (default: %(default)s)")
    add("--dtype", choices=DTYPES, default="float32", help="default: %(default)s")
    add("--limit", type=count, default=6, metavar="N", help="words per task; each runs both programs (default: 6)")
    add("--slow-limit", type=count, default=2, metavar="N", help="the same, for the two `generate`s (default: 2)")
    add("--batch-sizes", type=count, nargs="+", default=[4, 12], metavar="N", help="to try for padded batches")
    add("--against", nargs="*", choices=_RIVALS, default=_RIVALS, help="transformers' ways to compare (default: all)")
    add("--base-url", metavar="URL", help="a server with the same weights, to measure too")
    add("--concurrency", type=count, default=16, metavar="N", help="calls at once to the server (default: 16)")
    add("--seed", type=flags.whole_number(0), default=0)
    add("--json", action="store_true", help="print JSON instead of a table")
    return parser.run(_bench, argv)


def _bench(args: argparse.Namespace) -> None:
    if args.model.startswith(API_PREFIX):
        raise ToCADError("--model must be a local model; give a server with --base-url")
    if args.dtype == "int8" and args.against:
        raise ToCADError("the other engines have no matching int8: add --against with no names")

    from tocad.evals import contenders
    from tocad.models.load import load_lm

    remote = args.base_url and load_lm(API_PREFIX + args.model, base_url=args.base_url, timeout=3600)
    say("Running the programs, to record their requests.")
    real = _in_own_process(partial(_record, args))
    rows, dtype = real.pop("rows"), real["dtype"]
    slow_rows = [row for row in rows if row["place"] < args.slow_limit]
    engines: dict[str, tuple[Callable[..., Any], list[Any]]] = {
        "tocad": (partial(contenders.ours, args.model, dtype), rows)
    }
    for size in [1] * ("single" in args.against) + args.batch_sizes * ("padded" in args.against):
        engines[f"generate, batch {size}"] = (partial(contenders.generate, args.model, dtype, size), slow_rows)
    if "continuous" in args.against:
        engines["transformers continuous"] = (partial(contenders.continuous, args.model, dtype), rows)
    if remote:
        remote.engine.inner.concurrency = args.concurrency
        engines["server"] = (partial(contenders.server, remote), rows)

    rate, results = contenders.matrix_rate(dtype), []
    for name, (engine, its_rows) in engines.items():
        say(f"Replaying {len(its_rows)} rows through {name}.")
        requests, responses = zip(*_by_stage(its_rows), strict=True)
        task = partial(engine, list(requests))
        try:
            replay = task() if name == "server" else _in_own_process(partial(contenders.with_peak, task))
        except Exception as error:
            if name != "transformers continuous":  # it does not support every device
                raise
            say(f"{name} does not run here: {describe(error)}")
            continue
        results.append(_result(name, replay, len(its_rows), responses, 2 * real["parameters"] / rate))
    for result in results:
        result["ours_is_faster_by"] = results[0]["rows_per_second"] / result["rows_per_second"]
    report = {"model": args.model, **real, "matrix_gflops": rate / 1e9, "engines": results}
    print(json.dumps(report, indent=2) if args.json else _describe(report))


def _record(args: argparse.Namespace) -> dict[str, Any]:
    """A real run, through DSPy and the harness. Time when the engine stands idle is their overhead."""
    import logging

    from tocad.data.splits import load_rows, sample
    from tocad.evals.scoring import score_in_memory
    from tocad.evals.trials import build_trials
    from tocad.models.load import load_lm
    from tocad.models.messages import chat_turns

    logging.disable(logging.WARNING)
    lm = load_lm(args.model, dtype=args.dtype)
    engine, exchanges = lm.engine.inner, {}
    answer = engine.complete

    def listen(request: Any) -> Any:
        response = answer(request)
        exchanges[chat_turns(request)[-1]["content"], response.usage.input_tokens] = (request, response)
        return response

    engine.complete = listen
    engine.load()
    data = sample(load_rows(split="dev"), args.limit, args.seed)
    trials = build_trials(["tocad", "fs4"], [], None, [], 0)
    started = time.perf_counter()
    records = score_in_memory(trials, data, lm)
    seconds = time.perf_counter() - started
    per_task = len(data) // 3
    return {
        "dtype": engine.dtype,
        "parameters": engine.checkpoint.parameters,
        "real_run_seconds": seconds,
        "overhead": 1 - engine.batcher.busy_seconds / seconds,
        "rows": [
            {
                "place": row["index"] % per_task,
                "calls": [exchanges[c["question"], c["tokens_in"]] for c in row["calls"]],
            }
            for row in sorted(records, key=lambda row: (row["program"], row["index"]))
        ],
    }


def _by_stage(rows: list[dict[str, Any]]) -> list[tuple[Any, Any]]:
    """Like prompts side by side, as a real run sends them; that suits every engine's prefix cache."""
    calls = [call for row in rows for call in row["calls"]]
    return sorted(calls, key=lambda call: (call[0].system, call[0].messages[0].text))


def _result(name: str, replay: Any, rows: int, responses: Any, seconds_per_token_at_peak: float) -> dict[str, Any]:
    computed = replay.tokens_computed
    return {
        "engine": name,
        "rows": rows,
        "requests": len(responses),
        "rows_per_second": rows / replay.seconds,
        "tokens_requested": sum(response.usage.total_tokens for response in responses),
        "tokens_computed": computed,
        "share_of_matrix_rate": computed and computed * seconds_per_token_at_peak / replay.seconds,
        "peak_gb": replay.peak_bytes and replay.peak_bytes / 1e9,
        "same_text": sum(a.strip() == b.message.text.strip() for a, b in zip(replay.replies, responses, strict=True)),
    }


def _in_own_process(task: Callable[[], T]) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(task).result()


def _describe(report: dict[str, Any]) -> str:
    from tocad.evals.summary import aligned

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


if __name__ == "__main__":
    exit_with(main())
