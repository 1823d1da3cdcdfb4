"""Runs the simulation and prints its tables as Markdown. The exit status is 1 if a target is missed."""

import argparse
import sys
import time
import zlib
from pathlib import Path

import numpy as np

from benchmarks.simulation import binary, multiclass, power
from benchmarks.simulation.scoreboard import Scoreboard
from benchmarks.simulation.tables import misses, tables

Study = binary.BinaryStudy | multiclass.MulticlassStudy | power.PowerStudy


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.simulation", description=__doc__)
    parser.add_argument("--trials", type=int, default=1000, help="trials in each cell")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="run the data sets whose name holds this text")
    parser.add_argument("--csv", type=Path, help="also write every count to this file")
    options = parser.parse_args()

    board = Scoreboard()
    studies: list[Study] = [*binary.STUDIES, *multiclass.STUDIES, *power.STUDIES]
    for study in studies:
        if options.only in study.name:
            # A stream for each data set, so that one run alone gives the figures that it has among all.
            random = np.random.default_rng([options.seed, zlib.crc32(study.name.encode())])
            study.run(board, options.trials, random)
            print(f"{study.name}: done after {time.process_time():.0f} CPU seconds", file=sys.stderr)
            if options.csv:
                board.write(options.csv)
    print(tables(board, options.trials))
    return 1 if misses(board, options.trials) else 0


if __name__ == "__main__":
    sys.exit(main())
