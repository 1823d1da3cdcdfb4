"""The demo: record the simulated runs, and write each kind of report."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from io import StringIO
from pathlib import Path
from typing import Any

from msgspec import convert
from msgspec.structs import replace

from reporter.archive import Archive
from reporter.demo import messages, streams
from reporter.demo.simulate import (
    command_versions,
    fraud_versions,
    fruit_versions,
    sweep_runs,
    ticket_versions,
    wake_word_versions,
)
from reporter.errors import InputError, OutputError
from reporter.files import write_whole
from reporter.report import Report
from reporter.settings import Settings, load_settings
from reporter.workflows.workspace import Workspace

_LOG = logging.getLogger(__name__)
# What the simulated teams would keep in reporter.toml.
_EXPERIMENTS = {
    "wake": {"check": {"require": ["frr <= 5%", "fa_per_hour <= 1.5"]}},
    "fraud": {
        "positive": "fraud",
        "costs": {"miss": 400, "false_accept": 8},
        "prevalence": "0.5%",
        "cost_unit": "€",
    },
}
_MESSAGE = "For Friday's release meeting: the new fraud model, on simulated payments."
_NAMES = {
    "noise=music": "music playing",
    "noise": "background",
    "fraud": "fraud",
    "channel=pos": "payments in shops",
    "channel=web": "payments on the web",
    "channel=app": "payments in the app",
    "channel=moto": "payments by phone",
    "zh": {
        "noise": "背景声",
        "noise=music": "播放音乐",
        "noise=car": "车内",
        "noise=street": "街道",
        "noise=quiet": "安静",
        "seconds": "时长",
        "fraud": "欺诈",
        "channel": "渠道",
        "channel=pos": "门店支付",
        "channel=web": "网页支付",
        "channel=app": "应用内支付",
        "channel=moto": "电话支付",
    },
}


def run_demo(folder: Path, location: str | None = None) -> Iterator[tuple[Path, str]]:
    """Yields each thing that it has written, with a line about it."""
    with _quiet_archive():
        archive = _record(folder, location)
        yield folder / "data", "The simulated files that were recorded."
        en, zh = {"lang": "en"}, {"lang": "zh"}
        wake = en | {"vocabulary": "wake-word"}
        run, versus = archive.report("wake/v6"), archive.compare("wake/v4", "wake/v5")
        gate = archive.check(
            "wake/v5", baseline="wake/@baseline", require=["far <= 2%", "recall[noise=*] >= 0.85"]
        )
        fraud = archive.report("fraud/v2")
        digest = archive.digest(since="2026-05-01")
        ranking = _record_sweep(folder).rank("sweep", by="model", baseline="crnn")
        tour: list[tuple[str, Report, dict[str, Any], tuple[str, ...], str]] = [
            ("wake-run", run, wake, (".pdf", ".html", ".json"), "One run. The HTML has a threshold slider."),
            ("wake-run-zh", run, wake | zh, (".pdf", ".html"), "The same in Chinese."),
            (
                "wake-comparison",
                versus,
                wake,
                (".pdf", ".html", ".md", ".eml"),
                "Better overall, and worse in one slice.",
            ),
            ("wake-comparison-zh", versus, wake | zh, (".html",), "The same in Chinese."),
            ("wake-history", archive.history("wake"), wake, (".pdf", ".html"), "Six versions over time."),
            ("wake-check", gate, wake, (".html", ".xml"), "A gate that catches the broken slice."),
            ("wake-check-zh", gate, wake | zh, (".html",), "The same in Chinese."),
            ("sweep-ranking", ranking, wake, (".pdf", ".html"), "Four recipes, over seeds and test sets."),
            ("sweep-ranking-zh", ranking, wake | zh, (".html",), "The same in Chinese."),
            ("stream-run", archive.report("stream/s2"), wake, (".pdf", ".html"), "Scores frame by frame."),
            (
                "stream-comparison",
                archive.compare("stream/s1", "stream/s2"),
                wake,
                (".html",),
                "Misses at one false wake an hour.",
            ),
            ("fraud-run", fraud, en, (".pdf", ".html"), "Errors at their prices, in euros."),
            ("fraud-run-zh", fraud, zh, (".html",), "The same in Chinese."),
            (
                "fraud-brief",
                archive.compare("fraud/v1", "fraud/v2").worded(brief=True, message=_MESSAGE),
                en,
                (".pdf", ".html"),
                "One page for whoever decides.",
            ),
            ("fruit-run", archive.report("fruit/v2"), en, (".pdf", ".html"), "Five classes."),
            (
                "fruit-comparison",
                archive.compare("fruit/v1", "fruit/v2"),
                en,
                (".pdf", ".html"),
                "One class broke.",
            ),
            (
                "tickets-run",
                archive.report("tickets/v2"),
                en,
                (".pdf", ".html"),
                "Several labels for each sample.",
            ),
            (
                "tickets-comparison",
                archive.compare("tickets/v1", "tickets/v2"),
                en,
                (".pdf", ".html"),
                "One label broke.",
            ),
            ("commands-run", archive.report("commands/v2"), en, (".html",), "A weak spot that nobody named."),
            (
                "commands-comparison",
                archive.compare("commands/v1", "commands/v2"),
                en,
                (".pdf", ".html"),
                "A regression that nobody named.",
            ),
            ("messages-run", archive.report("messages/v3"), en, (".html",), "A word that trips it."),
            (
                "messages-comparison",
                archive.compare("messages/v3", "messages/v4"),
                en,
                (".html",),
                "Long texts broke.",
            ),
            (
                "messages-labels",
                archive.labels("messages"),
                en,
                (".html", ".xlsx"),
                "The labels that four runs dispute. 3% were flipped.",
            ),
            ("digest", digest, en, (".pdf", ".html", ".eml"), "What changed in every experiment."),
            ("digest-zh", digest, zh, (".pdf", ".html"), "The same in Chinese."),
        ]
        told: set[str] = set()
        for stem, report, wording, forms, about in tour:
            worded, written = report.worded(**wording), []
            for form in forms:
                try:
                    # Without Pango, WeasyPrint would print its own advice for every PDF.
                    with redirect_stdout(StringIO()):
                        written.append(worded.save(folder / f"{stem}{form}"))
                except OutputError as error:
                    if form not in (".pdf", ".eml") or isinstance(error.__cause__, PermissionError):
                        raise
                    if str(error) not in told:
                        told.add(str(error))
                        _LOG.warning("Skipped %s%s. %s", stem, form, error)
            others = ", ".join(path.suffix for path in written[1:])
            yield written[0], f"{about} Also as {others}." if others else about
        yield (
            archive.site(folder / "site", lang="en", title="Simulated experiments"),
            "The whole archive as a site.",
        )


@contextmanager
def _quiet_archive() -> Iterator[None]:
    logger = logging.getLogger("reporter.workflows.archiving")
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        yield
    finally:
        logger.setLevel(level)


def _forget_if_simulated(workspace: Workspace, run: str, dataset: str) -> None:
    """Deletes an earlier demo's run.

    Another release of NumPy may draw other numbers, which would be refused under the same name.
    """
    with suppress(InputError):
        if workspace.store().find(run).dataset == dataset:
            workspace.store().delete(run)


def _settings() -> Settings:
    """The demo's settings. The user's, for experiments that happen to have these names, must not shape it."""
    teams = convert({"experiments": _EXPERIMENTS, "names": _NAMES}, Settings)
    return replace(load_settings(), experiments=teams.experiments, names=teams.names, cost_unit=None)


def _record(folder: Path, location: str | None) -> Archive:
    workspace = Workspace(location or folder / "demo.db", _settings())
    archive = Archive(workspace)
    for experiment, versions, dataset, column in (
        ("wake", wake_word_versions(), "simulated clips", "noise"),
        ("fraud", fraud_versions(), "simulated payments", "channel"),
        ("fruit", fruit_versions(), "simulated photos", "light"),
        ("tickets", ticket_versions(), "simulated tickets", "channel"),
        ("commands", command_versions(), "simulated commands", None),
        ("messages", messages.message_versions(), messages.DATASET, None),
    ):
        for version in versions:
            path = folder / "data" / f"{experiment}-{version.name}.csv"
            write_whole(path, version.frame.to_csv(index=False, lineterminator="\n").encode())
            _forget_if_simulated(workspace, f"{experiment}/{version.name}", dataset)
            archive.record(
                path,
                experiment=experiment,
                name=version.name,
                date=version.date,
                params=version.params,
                dataset=dataset,
                slices=column,
                multi_label=experiment == "tickets",
                positive="wake" if experiment == "wake" else None,
                groups="speaker" if experiment == "wake" else None,
                duration="seconds" if experiment == "wake" else None,
            )
    for name in streams.VERSIONS:
        _forget_if_simulated(workspace, f"stream/{name}", streams.DATASET)
    streams.record_streams(archive, folder / "data")
    archive.edit("wake/v4", baseline=True, tags=["shipped"])
    return archive


def _record_sweep(folder: Path) -> Archive:
    """Records the sweep in a separate archive, as its runs are no series over time."""
    workspace = Workspace(folder / "sweep.db", _settings())
    archive = Archive(workspace)
    for dataset, run in sweep_runs():
        _forget_if_simulated(workspace, f"sweep/{run.name}", dataset)
        archive.record(
            run.frame,
            experiment="sweep",
            positive="wake",
            slices="distance",
            name=run.name,
            date=run.date,
            params=run.params,
            dataset=dataset,
        )
    return archive
