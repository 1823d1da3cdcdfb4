"""Running commands in turn, so that a change in the machine's speed touches each alike."""

import os
import shutil
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

Command = Sequence[str | Path]
_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
_ENVIRONMENT |= {"DO_NOT_TRACK": "1", "MLFLOW_DISABLE_TELEMETRY": "true", "MPLBACKEND": "Agg"}


@dataclass(frozen=True)
class Timing:
    """One command's figures. `ratio` is the median, over the rounds, of its time over the first's."""

    seconds: float
    ratio: float
    peak_mb: float


def run(command: Command, folder: Path) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    with (folder / "output.log").open("wb") as log:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=_ENVIRONMENT, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    if status:
        raise SystemExit(f"{command} failed:\n{(folder / 'output.log').read_text()[-2000:]}")
    return seconds, usage.ru_maxrss * 1024 / 1e6


def in_turn(commands: Sequence[Command], rounds: int, scratch: Path) -> list[Timing]:
    """Times the commands. Each starts in an empty folder, so `record` always creates its archive."""
    measured: list[list[tuple[float, float]]] = [[] for _ in commands]
    for _ in range(rounds):
        for results, command in zip(measured, commands, strict=True):
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            results.append(run(command, scratch))
    return timings(measured)


def timings(measured: Sequence[Sequence[tuple[float, float]]]) -> list[Timing]:
    """The timings, from each command's seconds and memory in each round."""
    return [
        Timing(
            median(seconds for seconds, _ in results),
            median(each[0] / first[0] for each, first in zip(results, measured[0], strict=True)),
            max(peak for _, peak in results),
        )
        for results in measured
    ]
