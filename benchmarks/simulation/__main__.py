"""Runs the simulation and prints its tables as Markdown. The exit status is 1 if a target is missed."""

import argparse
import sys
from collections.abc import Callable
from functools import partial

from benchmarks.simulation import (
    binary,
    costs,
    judgement,
    multiclass,
    multilabel,
    power,
    ranking,
    search,
    streams,
    texts,
)
from benchmarks.simulation.scoreboard import Study
from benchmarks.simulation.tables import run_studies

# Given the trials and the seed, a part gives its tables, and whether it met its targets.
Part = Callable[[int, int], tuple[str, bool]]
STUDIES: dict[str, list[Study]] = {
    **binary.PARTS,
    **costs.PARTS,
    **multiclass.PARTS,
    **multilabel.PARTS,
    **power.PARTS,
    **streams.PARTS,
}
PARTS: dict[str, Part] = {
    **{name: partial(run_studies, studies) for name, studies in STUDIES.items()},
    **judgement.PARTS,
    **ranking.PARTS,
    **texts.PARTS,
    "weak-spots": partial(search.run_worlds, search.SPOTS),
    "found-regressions": partial(search.run_worlds, search.REGRESSIONS),
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.simulation", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--trials", type=int, default=500, help="trials in each cell")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"no such part: {', '.join(unknown)}")
    met = True
    for name in options.parts or PARTS:
        tables, is_met = PARTS[name](options.trials, options.seed)
        print(f"## {name}\n\n{tables}\n", flush=True)
        met &= is_met
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
