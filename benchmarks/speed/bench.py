"""What the cases share: their data, the usual commands, and the row that each prints."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.timing import Command, Timing, in_turn, run

HERE = Path(__file__).resolve().parent
REPORTER = Path(sys.executable).with_name("reporter")


@dataclass(frozen=True)
class Bench:
    folder: Path
    rounds: int
    rivals: dict[str, Path]
    postgres: str | None

    def data(self, rows: int, classes: int = 2, seed: int = 1, suffix: str = "csv") -> Path:
        path = self.folder / f"w-{rows}-{classes}-{seed}.{suffix}"
        if not path.exists():
            run([sys.executable, HERE / "workload.py", path, str(rows), str(classes), str(seed)], self.folder)
        return path

    def time(self, *commands: Command) -> list[Timing]:
        return in_turn(commands, self.rounds, self.folder / "scratch")


def record(data: Path) -> Command:
    return [REPORTER, "record", data, "--slice", "noise", "-o", "r.html", "-o", "r.pdf"]


def plain(data: Path) -> Command:
    return [sys.executable, HERE / "plain_script.py", data, "plain.pdf"]


def row(work: str, against: str, theirs: Timing, ours: Timing, remark: str = "") -> str:
    times = f"{ours.seconds:.2f} s / {theirs.seconds:.2f} s"
    return f"| {work} | {against} | {ours.ratio:.2f} | {times} | {ours.peak_mb:,.0f} MB | {remark} |"


def archive_of(bench: Bench, runs: int) -> Path:
    archive = bench.folder / f"runs-{runs}.db"
    if not archive.exists():
        run_module("many_runs", archive, runs)
    return archive


def run_module(name: str, *arguments: object) -> None:
    """Makes data in another process, as this one's peak memory would count towards each command's."""
    command = [sys.executable, "-m", f"benchmarks.speed.{name}", *map(str, arguments)]
    subprocess.run(command, cwd=HERE.parents[1], check=True)
