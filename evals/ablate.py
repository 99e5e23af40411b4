"""Score tocad-plus whole, then with each part left out. The variants share most of their calls."""

import argparse

from tocad.command import Argv, Parser, exit_with
from tocad.evals import flags
from tocad.programs.registry import PROGRAMS


def main(argv: Argv = None) -> int:
    parser = Parser("ablate", __doc__, "--limit 20 --out runs/ablation")
    flags.add_names(parser, "--without", str.lower, 'the parts to leave out, such as "two cases" (default: each)')
    flags.add_data_flags(parser, limit="10", split="dev")
    flags.add_model_flags(parser, several=True)
    flags.add_run_flags(parser)
    return parser.run(_ablate, argv)


def _ablate(args: argparse.Namespace) -> None:
    rows = flags.chosen_rows(args, 10)

    from tocad.evals.analysis.ablation import variants
    from tocad.evals.harness.entry import Entry

    shots = PROGRAMS["tocad-plus"].shots
    entries = [Entry(name, program, shots, kind="ablation") for name, program in variants(args.without).items()]
    flags.evaluate_and_print(args, entries, rows)


if __name__ == "__main__":
    exit_with(main())
