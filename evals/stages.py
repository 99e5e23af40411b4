"""Score each stage alone on true inputs, with 0 to 3 demos: the paper's Table 2."""

import argparse
from typing import Any

from tocad.command import Argv, Parser, exit_with
from tocad.evals import flags


def build_parser() -> Parser:
    parser = Parser("stages", __doc__, "--split dev --limit 10", "--data cute --shots 0 4")
    parser.add_argument(
        "--shots", nargs="+", type=flags.whole_number(0, 4), default=[0, 1, 2, 3], metavar="N", help="default: 0 1 2 3"
    )
    flags.add_data_flags(parser, limit="10")
    flags.add_model_flags(parser)
    flags.add_output_flags(parser)
    return parser


def run(args: argparse.Namespace, lm: Any = None) -> None:
    rows, data = flags.chosen_rows(args, 10)

    from tocad.evals.runner import run_trials
    from tocad.evals.trials import Trial
    from tocad.evals.true_inputs import STAGES_ALONE

    trials = [
        Trial(f"{name}@{shots}", stage(shots), shots, expected=stage.expected)
        for name, stage in STAGES_ALONE.items()
        for shots in dict.fromkeys(args.shots)
    ]
    run_trials("stages", trials, rows, data, lm or flags.chosen_lm(args), args)


def main(argv: Argv = None) -> int:
    return build_parser().run(run, argv)


if __name__ == "__main__":
    exit_with(main())
