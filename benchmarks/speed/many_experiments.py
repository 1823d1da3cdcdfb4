"""Fill an archive with simulated experiments: many_experiments.py ARCHIVE ROWS EXPERIMENTS RUNS."""

import sys

import reporter
from benchmarks.speed.workload import workload

archive = reporter.Archive(sys.argv[1])
rows, experiments, runs = map(int, sys.argv[2:])
for seed in range(1, runs + 1):
    frame = workload(rows, 2, seed)
    for number in range(experiments):
        archive.record(frame, experiment=f"e{number}", name=f"v{seed}", slices="noise", search=False)
