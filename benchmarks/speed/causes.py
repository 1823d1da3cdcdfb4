"""The cases for the search of texts and for `labels`, in CPU time.

As a program it writes their simulated data: `texts OUT.csv ROWS en|zh`, or `runs ARCHIVE COUNT`.
"""

import resource
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.speed.bench import REPORTER, Bench, row, run_module
from benchmarks.speed.timing import Command, Timing, run, timings

if TYPE_CHECKING:
    from pandas import DataFrame

_ROWS, _CHARACTERS, _VOCABULARY = 100_000, 200, 30_000


def _texts(rows: int, language: str) -> "DataFrame":
    """Texts of words drawn by Zipf's law. Chinese has 3,000 characters, and a comma every seven words."""
    import numpy as np
    import pandas as pd

    random = np.random.default_rng(0)

    def zipf(choices: int, shape: int | tuple[int, int]) -> np.ndarray:
        chances = 1 / (np.arange(choices) + 2.7)
        return random.choice(choices, shape, p=chances / chances.sum())

    if language == "zh":
        words = [
            "".join(map(chr, 0x4E00 + each[: random.choice((1, 2, 2, 2, 3))]))
            for each in zipf(3000, (_VOCABULARY, 3))
        ]
        words = [word + "，" if place % 7 == 3 else word for place, word in enumerate(words)]
    else:
        words = [
            "".join(map(chr, random.integers(97, 123, random.integers(2, 9)))) + " "
            for _ in range(_VOCABULARY)
        ]
    stream = "".join(np.array(words, object)[zipf(_VOCABULARY, 2_000_000)])
    starts = random.integers(len(stream) - _CHARACTERS, size=rows).tolist()
    labels = random.integers(2, size=rows)
    texts = [stream[start : start + _CHARACTERS] for start in starts]
    return pd.DataFrame(
        {
            "id": range(rows),
            "text": texts,
            "label": labels,
            "prediction": labels ^ (random.random(rows) < 0.1),
        }
    )


def _record_runs(archive: str, count: int) -> None:
    """Records runs of ten classes with probabilities, each run in an order of its own."""
    import numpy as np
    import pandas as pd
    from scipy.special import softmax

    import reporter

    random = np.random.default_rng(0)
    labels = random.integers(10, size=_ROWS)
    shared = random.normal(size=(_ROWS, 10)) + 3 * np.eye(10)[labels]
    for number in range(count):
        chances = softmax(shared + 0.5 * random.normal(size=shared.shape), axis=1).astype(np.float32)
        frame = (
            pd.DataFrame(chances).add_prefix("prob_").assign(id=[f"s{k}" for k in range(_ROWS)], label=labels)
        )
        reporter.Archive(archive).record(
            frame.sample(frac=1, random_state=number), experiment="e", name=f"r{number}"
        )


def _made(bench: Bench, name: str, kind: str, *arguments: object) -> Path:
    path = bench.folder / name
    if not path.exists():
        run_module("causes", kind, path, *arguments)
    return path


def _cpu_in_turn(bench: Bench, *commands: Command) -> list[Timing]:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    scratch = bench.folder / "scratch"
    measured: list[list[tuple[float, float]]] = [[] for _ in commands]
    for _ in range(bench.rounds):
        for results, command in zip(measured, commands, strict=True):
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            before = used()
            _, peak = run(command, scratch)
            results.append((used() - before, peak))
    return timings(measured)


def _recording(bench: Bench, rows: int, language: str) -> Command:
    return [REPORTER, "record", _made(bench, f"texts-{rows}-{language}.csv", "texts", rows, language)]


def texts(bench: Bench) -> Iterator[str]:
    for language, name in (("en", "English"), ("zh", "Chinese")):
        command = _recording(bench, _ROWS, language)
        plain, searched = _cpu_in_turn(bench, [*command, "--no-search"], command)
        yield row(f"Record 100,000 {name} texts of 200 characters", "with `--no-search`", plain, searched)


def many_texts(bench: Bench) -> Iterator[str]:
    few, many = _cpu_in_turn(bench, *(_recording(bench, rows, "en") for rows in (_ROWS, 10 * _ROWS)))
    yield row("Record 1 million English texts", "100,000", few, many)


def labels(bench: Bench) -> Iterator[str]:
    few, many = (
        ["e", "--archive", str(_made(bench, f"labels-{n}.db", "runs", n)), "--json"] for n in (3, 30)
    )
    commands: list[Command] = [
        [REPORTER, "rank", *many],
        [REPORTER, "labels", *many],
        [REPORTER, "labels", *few],
    ]
    ranked, reviewed, of_three = _cpu_in_turn(bench, *commands)
    remark = f"{of_three.peak_mb:,.0f} MB with 3 runs"
    yield row("`labels` over 30 runs of 100,000 shuffled rows", "ranking them", ranked, reviewed, remark)


CASES = {"texts": texts, "many-texts": many_texts, "labels": labels}

if __name__ == "__main__":
    if sys.argv[1] == "texts":
        _texts(int(sys.argv[3]), sys.argv[4]).to_csv(sys.argv[2], index=False)
    else:
        _record_runs(sys.argv[2], int(sys.argv[3]))
