"""The cases that time `reporter serve`."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.speed.bench import REPORTER, Bench, archive_of
from benchmarks.speed.clients import crowd, serving
from benchmarks.speed.timing import Command, run


def served_lists(bench: Bench) -> Iterator[str]:
    with serving(archive_of(bench, 20)) as few, serving(archive_of(bench, 10_000)) as many:
        for work, path in (("the front page", "/"), ("a table of runs", "/runs?experiment=wake")):
            first, *later = ((few.seconds(path), many.seconds(path)) for _ in range(1 + 5 * bench.rounds))
            remark = f"the first time, {first[1]:.2f} s / {first[0]:.2f} s"
            yield served_row(f"{work}, 10,000 runs", "the same, 20 runs", later, many.megabytes(), remark)


def served_row(
    work: str, against: str, rounds: list[tuple[float, float]], mb: float, remark: str = ""
) -> str:
    """A row of the table. Each round has their seconds, then ours."""
    theirs, ours = map(median, zip(*rounds, strict=True))
    ratio = median(second / first for first, second in rounds)
    times = f"{ours:.3f} s / {theirs:.3f} s"
    return f"| served: {work} | {against} | {ratio:.2f} | {times} | {mb:,.0f} MB | {remark} |"


def _served_archive(bench: Bench) -> Path:
    """The archive to serve. Its small runs load the libraries, so that no timed report is a kept one."""
    archive = bench.folder / "served.db"
    if not archive.exists():
        for experiment, rows, runs in (("small", 10_000, 6), ("medium", 100_000, 2), ("large", 1_000_000, 1)):
            for seed in range(1, runs + 1):
                options = "--experiment", experiment, "--name", f"v{seed}", "--slice", "noise"
                run(
                    [REPORTER, "record", bench.data(rows, seed=seed), *options, "--archive", archive],
                    bench.folder,
                )
    return archive


def served_reports(bench: Bench) -> Iterator[str]:
    archive, errors = _served_archive(bench), "/samples?run=large/v1&errors=1"
    command: Command = [REPORTER, "compare", "medium/v1", "medium/v2", "--archive", archive, "-o", "c.html"]
    compared, paged, mb = [], [], 0.0
    for _ in range(bench.rounds):
        with serving(archive) as server:
            for path in ("/compare?baseline=small/v1&candidate=small/v2", "/samples?run=small/v1"):
                server.seconds(path)
            theirs = run(command, bench.folder)[0]
            compared.append((theirs, server.seconds("/compare?baseline=medium/v1&candidate=medium/v2")))
            paged.append(
                (server.seconds(errors), median(server.seconds(f"{errors}&page={n}") for n in (2, 3, 900)))
            )
            mb = max(mb, server.megabytes())
    yield served_row("a new comparison of 100,000 rows", "`reporter compare`", compared, mb)
    yield served_row("a further page of a million-row run's errors", "the first page", paged, mb)


def served_crowd(bench: Bench) -> Iterator[str]:
    """Many clients at once. Thresholds are drawn at random, so that much of what they ask is new."""
    paths = (
        "/",
        "/runs",
        "/run?name=small/v{run}&threshold=0.{cut}",
        "/run?name=large/v1",
        "/compare?baseline=small/v{run}&candidate=small/v6&lang=zh",
        "/compare?baseline=medium/v1&candidate=medium/v2&threshold=0.{cut}",
        "/compare?baseline=small/v{run}&candidate=small/v6&format=pdf",
        "/history?experiment=small",
        "/rank?experiment=small",
        "/samples?run=large/v1&errors=1&page={cut}",
        "/samples?run=medium/v2&baseline=v1&format=csv",
    )
    with serving(_served_archive(bench)) as server:
        answers, mb = crowd(server, paths, clients=16, seconds=60)
    failed, usual = sum(status != 200 for status, _ in answers), median(seconds for _, seconds in answers)
    remark = f"{len(answers):,} answers, {failed} errors"
    yield f"| served: 16 clients for a minute | | | median {usual:.2f} s | {mb:,.0f} MB | {remark} |"


def served_for_long(bench: Bench) -> Iterator[str]:
    """Memory over ten minutes. Nearly every request is new, so the room for results is soon full."""
    paths = (
        "/run?name=medium/v1&threshold=0.{cut}{run}",
        "/compare?baseline=medium/v1&candidate=medium/v2&threshold=0.{cut}{run}",
        "/run?name=large/v1&threshold=0.{cut}{run}",
        "/samples?run=medium/v2&errors=1&threshold=0.{cut}{run}",
    )
    with serving(_served_archive(bench)) as server:
        spells = [crowd(server, paths, clients=16, seconds=120, seed=16 * spell) for spell in range(5)]
    answers, peaks = [answer for spell, _ in spells for answer in spell], [peak for _, peak in spells]
    failed, course = sum(status != 200 for status, _ in answers), ", ".join(f"{peak:,.0f}" for peak in peaks)
    work = "memory: 16 clients, minutes 9 and 10 | minutes 3 and 4"
    remark = f"{len(answers):,} answers, {failed} errors"
    yield f"| {work} | {peaks[4] / peaks[1]:.2f} | | {course} MB | {remark} |"


CASES = {
    "served-lists": served_lists,
    "served-reports": served_reports,
    "served-crowd": served_crowd,
    "served-memory": served_for_long,
}
