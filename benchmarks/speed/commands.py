"""The cases that time whole commands."""

import secrets
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.speed.bench import HERE, REPORTER, Bench, archive_of, plain, record, row, run_module
from benchmarks.speed.timing import Command, in_turn, run, timings


def against_plain(
    work: str, rows: int, classes: int, *, brief_too: bool = False
) -> Callable[[Bench], Iterator[str]]:
    def case(bench: Bench) -> Iterator[str]:
        data = bench.data(rows, classes)
        rivals = [[python, HERE / f"with_{name}.py", data] for name, python in bench.rivals.items()]
        full = record(data)
        briefs: list[Command] = [[*full, "--brief"]] if brief_too else []
        theirs, *others, ours = bench.time(plain(data), *rivals, *briefs, full)
        share = (bench.folder / "scratch/reporter.db").stat().st_size / data.stat().st_size
        yield row(work, "plain script", theirs, ours, f"archive {share:.2f} of the CSV")
        if brief_too:
            yield row(f"{work}, `--brief`", "plain script", theirs, others.pop())
        for name, timing in zip(bench.rivals, others, strict=True):
            yield row(f"{name}: {work}", "plain script", theirs, timing)

    return case


def ten_million(bench: Bench) -> Iterator[str]:
    million, ten = bench.time(record(bench.data(1_000_000)), record(bench.data(10_000_000)))
    yield row("binary, 10 million rows", "our 1 million", million, ten)


def sampling(bench: Bench) -> Iterator[str]:
    data = bench.folder / "drawn.csv"
    if not data.exists():
        run([sys.executable, HERE / "drawn.py", bench.data(1_000_000), data], bench.folder)
    # An undeclared column `weight` would have the run measured with it and without.
    unweighted = "--as-is weights_unused"
    options = f"--no-group {unweighted}", f"--group speaker {unweighted}", "--no-group --weight weight"
    theirs, *ours = bench.time(*([*record(data), *each.split()] for each in options))
    for work, timing in zip(("2,000 groups", "weights"), ours, strict=True):
        yield row(f"binary, 1 million rows, {work}", "the same file without", theirs, timing)


def group_pattern(bench: Bench) -> Iterator[str]:
    """Ids such as utt-000123456, in 1,000 groups by their first digits. No report is written."""
    command: Command = [REPORTER, "record", bench.data(1_000_000)]
    theirs, ours = bench.time(command, [*command, "--group", "id", "--group-pattern", r"^utt-\d{6}"])
    yield row("1 million ids under `--group-pattern`, no report", "the same with no groups", theirs, ours)


def streams(bench: Bench) -> Iterator[str]:
    commands: list[Command] = []
    for hours in (10, 100):
        folder = bench.folder / f"stream-{hours}"
        if not folder.exists():
            run([sys.executable, HERE / "stream_workload.py", str(hours), folder], bench.folder)
        options = "--format", "wekws", "--labels-file", f"{folder}/data.list", "--threshold", "fa_per_hour=1"
        commands.append([REPORTER, "record", folder / "score.txt", *options, "-o", "r.pdf"])
    ten, hundred = bench.time(*commands)
    yield row("stream, 100 hours at 100 frames a second", "our 10 hours", ten, hundred)


def multi_label(bench: Bench) -> Iterator[str]:
    commands: list[Command] = []
    for count in (100, 1000):
        data = bench.folder / f"labels-{count}.csv"
        if not data.exists():
            run([sys.executable, HERE / "label_workload.py", data, "10000", str(count)], bench.folder)
        commands.append([*record(data), "--multi-label"])
    hundred, thousand = bench.time(*commands)
    yield row("multi-label, 1,000 labels, 10,000 rows", "our 100 labels", hundred, thousand)


def comparison(bench: Bench) -> Iterator[str]:
    archive = bench.folder / "pair.db"
    pair = [bench.data(1_000_000, seed=seed) for seed in (2, 3)]
    archive.unlink(missing_ok=True)
    run([REPORTER, "record", *pair, "--slice", "noise", "--archive", archive], bench.folder)
    compare: Command = [REPORTER, "compare", "@previous", "@latest", "--archive", archive, "-o", "c.pdf"]
    theirs, ours = bench.time(plain(pair[0]), compare)
    yield row("compare two runs of 1 million shuffled rows", "plain script on one", theirs, ours)


def ranking(bench: Bench) -> Iterator[str]:
    archive = bench.folder / "field.db"
    if not archive.exists():
        field = [bench.data(100_000, seed=seed) for seed in range(2, 32)]
        run([REPORTER, "record", *field, "--slice", "noise", "--archive", archive], bench.folder)
    compare: Command = [REPORTER, "compare", "@previous", "@latest", "--archive", archive, "-o", "c.pdf"]
    theirs, ours = bench.time(compare, [REPORTER, "rank", "default", "--archive", archive, "-o", "r.pdf"])
    yield row("rank 30 runs of 100,000 shuffled rows", "our compare of two", theirs, ours)


def thousand_classes(bench: Bench) -> Iterator[str]:
    (ours,) = bench.time(record(bench.data(50_000, 1000, suffix="parquet")))
    info = subprocess.run(
        ["pdfinfo", bench.folder / "scratch/r.pdf"], capture_output=True, text=True, check=True
    )
    pages = next(line.split()[1] for line in info.stdout.splitlines() if line.startswith("Pages:"))
    measured = f"{ours.seconds:.2f} s | {ours.peak_mb:,.0f} MB | {pages} pages"
    yield f"| 1,000 classes, 50,000 rows, Parquet | | | {measured} |"


def search(bench: Bench) -> Iterator[str]:
    for rows, columns in ((1_000_000, 10), (50_000, 300)):
        data = bench.folder / f"kept-{rows}-{columns}.csv"
        if not data.exists():
            run([sys.executable, HERE / "kept_columns.py", data, str(rows), str(columns)], bench.folder)
        command: Command = [REPORTER, "record", data, "-o", "r.html", "-o", "r.pdf"]
        without, ours = bench.time([*command, "--no-search"], command)
        yield row(f"search {columns} columns of {rows:,} rows", "`--no-search`", without, ours)


def postgres(bench: Bench) -> Iterator[str]:
    """PostgreSQL against SQLite. Each round records a new run, so the archives are not made anew."""
    if bench.postgres is None:
        return
    archives, rounds = (str(bench.folder / "beside-postgres.db"), bench.postgres), []
    for _ in range(1 + bench.rounds):
        command = [*record(bench.data(1_000_000)), "--experiment", secrets.token_hex(4), "--archive"]
        rounds.append([run([*command, archive], bench.folder) for archive in archives])
    # The first round creates the tables.
    sqlite, ours = timings(list(zip(*rounds[1:], strict=True)))
    yield row("binary, 1 million rows, into PostgreSQL", "into SQLite", sqlite, ours)


def start_up(bench: Bench) -> Iterator[str]:
    listing: Command = [REPORTER, "list", "--archive", archive_of(bench, 20)]
    pandas, helped, listed = bench.time(
        [sys.executable, "-c", "import pandas"], [REPORTER, "--help"], listing
    )
    yield row("`reporter --help`", "`import pandas`", pandas, helped)
    yield row("`reporter list`, 20 runs", "`import pandas`", pandas, listed)


def many_runs(bench: Bench) -> Iterator[str]:
    archives = [archive_of(bench, runs) for runs in (20, 10_000)]
    for line in ("list --limit 20", "history wake --last 20"):
        commands: list[Command] = [[REPORTER, *line.split(), "--archive", archive] for archive in archives]
        few, many = bench.time(*commands)
        yield row(f"`{line}`, 10,000 runs", "the same, 20 runs", few, many)


def memory(bench: Bench) -> Iterator[str]:
    """Peak memory, and its ratio, at ten times the runs or the experiments."""
    for command, rows, shapes in (
        (["site", "-o", "site"], 100_000, ((1, 4), (1, 40))),
        (["digest", "-o", "digest.html"], 50_000, ((10, 2), (100, 2))),
    ):
        archives = (_archive_of_shape(bench, rows, *shape) for shape in shapes)
        few, many = in_turn(
            [[REPORTER, *command, "--archive", each] for each in archives], 1, bench.folder / "scratch"
        )
        work, against = (f"{count} × {runs} runs" for count, runs in reversed(shapes))
        peaks = f"{many.peak_mb:,.0f} MB / {few.peak_mb:,.0f} MB"
        ratio = many.peak_mb / few.peak_mb
        yield f"| memory: `{command[0]}`, {work} of {rows:,} rows | {against} | {ratio:.2f} | | {peaks} | |"


def _archive_of_shape(bench: Bench, rows: int, experiments: int, runs: int) -> Path:
    path = bench.folder / f"shape-{rows}-{experiments}-{runs}.db"
    if not path.exists():
        run_module("many_experiments", path, rows, experiments, runs)
    return path


CASES = {
    "small": against_plain("binary, 10,000 rows", 10_000, 2, brief_too=True),
    "million": against_plain("binary, 1 million rows", 1_000_000, 2),
    "classes": against_plain("100 classes, 50,000 rows", 50_000, 100),
    "ten-million": ten_million,
    "sampling": sampling,
    "group-pattern": group_pattern,
    "streams": streams,
    "multi-label": multi_label,
    "compare": comparison,
    "rank": ranking,
    "thousand-classes": thousand_classes,
    "search": search,
    "postgres": postgres,
    "start-up": start_up,
    "many-runs": many_runs,
    "memory": memory,
}
