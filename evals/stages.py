"""Score each stage alone on true inputs, with 0 to 3 demos: the paper's Table 2."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tocad.command import Argv, Parser, exit_with, output_kept_clean
from tocad.evals import flags

if TYPE_CHECKING:
    from tocad.evals.harness.entry import Entry

_SHOTS = [0, 1, 2, 3]


def build_parser() -> Parser:
    parser = Parser(
        "stages", __doc__, "--split dev --limit 10", "--data cute --shots 0 4", "--program my_file.py:MySpeller"
    )
    flags.add_names(parser, "--program", flags.program_name, "whose stages, or one stage of yours (default: tocad)")
    parser.add_argument("--shots", nargs="+", type=flags.whole_number(0, 4), metavar="N", help="default: 0 1 2 3")
    flags.add_data_flags(parser, limit="10")
    flags.add_model_flags(parser, several=True)
    flags.add_run_flags(parser)
    return parser


def run(args: argparse.Namespace, lms: list[Any] | None = None) -> None:
    rows = flags.chosen_rows(args, 10)
    with output_kept_clean():
        entries = stage_entries(args.program or ["tocad"], list(rows.per_task), args.shots, args.seed)
    flags.evaluate_and_print(args, entries, rows, lms)


def stage_entries(programs: list[str], tasks: list[str], shot_counts: list[int] | None, seed: int) -> list["Entry"]:
    from tocad.evals.analysis.diagnosis import STAGES
    from tocad.evals.analysis.stages_alone import stages_of
    from tocad.evals.harness.entry import Entry, entries_for, most_demos, refuse_unused_shots, takes_shots

    by_stage: dict[str, list[Entry]] = {stage: [] for stage in STAGES}
    for program in programs:
        usual: Sequence[int | None] = _SHOTS if takes_shots(program) else [None]
        for shots in dict.fromkeys(shot_counts or usual):
            refuse_unused_shots([program], shots)
            (whole,) = entries_for([program], tasks, shots=shots, seed=seed)
            prefix = "" if program == "tocad" else f"{whole.name} "
            for stage, rig in stages_of(whole.name, whole.program).items():
                shown = most_demos(rig, tasks) if shots is None else shots
                by_stage[stage].append(Entry(f"{prefix}{stage}@{shown}", rig, shown, None, "stages", rig.expected))
    return [entry for its in by_stage.values() for entry in its]


def main(argv: Argv = None) -> int:
    return build_parser().run(run, argv)


if __name__ == "__main__":
    exit_with(main())
