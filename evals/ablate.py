"""Score tocad-plus whole, then with each part left out. The variants share most of their calls."""

import argparse

from tocad.command import Argv, Parser, exit_with
from tocad.evals import flags


def main(argv: Argv = None) -> int:
    parser = Parser("ablate", __doc__, "--limit 20 --out runs/ablation")
    flags.add_data_flags(parser, limit="10", split="dev")
    flags.add_model_flags(parser)
    flags.add_output_flags(parser)
    return parser.run(_ablate, argv)


def _ablate(args: argparse.Namespace) -> None:
    rows, data = flags.chosen_rows(args, 10)

    from tocad.evals.runner import run_trials
    from tocad.evals.trials import build_trial
    from tocad.programs.plus import PARTS

    trials = []
    for part in (None, *PARTS):
        trial = build_trial("tocad-plus", None, [], args.seed)
        if part:
            trial.name = f"no {part}"
            trial.program._parts -= {part}
        trials.append(trial)
    run_trials("ablation", trials, rows, data, flags.chosen_lm(args), args)


if __name__ == "__main__":
    exit_with(main())
