"""Print the table of docs/performance.md: python -m benchmarks.speed [CASE...]. It needs Linux."""

import argparse
from pathlib import Path

from benchmarks.speed import causes, commands, cross_validation, serving
from benchmarks.speed.bench import Bench, plain, record
from benchmarks.speed.timing import in_turn

CASES = {**commands.CASES, **serving.CASES, **causes.CASES, **cross_validation.CASES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; all by default")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--dir", type=Path, default=Path("build/speed"), help="where the workloads are kept")
    parser.add_argument(
        "--mlflow", type=Path, metavar="PYTHON", help="the Python of an environment with MLflow"
    )
    parser.add_argument("--evidently", type=Path, metavar="PYTHON", help="the same for Evidently")
    parser.add_argument("--postgres", metavar="URL", help="a database to fill with test runs, for that case")
    options = parser.parse_args()
    if unknown := set(options.cases) - CASES.keys():
        parser.error(f"no such case: {', '.join(unknown)}")
    options.dir.mkdir(parents=True, exist_ok=True)
    rivals = {
        name: python.absolute() for name in ("mlflow", "evidently") if (python := getattr(options, name))
    }
    bench = Bench(options.dir.resolve(), options.rounds, rivals, options.postgres)
    for warm_up in (record, plain):  # fills the bytecode and font caches
        in_turn([warm_up(bench.data(10_000))], 1, bench.folder / "scratch")
    print("| work | against | ratio | seconds | peak memory | |\n| --- | --- | ---: | ---: | ---: | --- |")
    for name in options.cases or CASES:
        for line in CASES[name](bench):
            print(line, flush=True)


main()
