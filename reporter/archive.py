"""The use cases. The command line calls these and adds nothing but printing."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from reporter.analysis.amendments import about_amended_runs
from reporter.analysis.evaluation import Evaluation
from reporter.analysis.listing import ListedRun, Listing
from reporter.errors import InputError, suggest
from reporter.files import has_checksum
from reporter.forms import TABLE_FORMS, form_of
from reporter.model.checks import (
    Conditions,
    Names,
    checked_amount,
    checked_count,
    checked_tags,
    checked_text,
    several,
)
from reporter.model.dates import parse_since
from reporter.model.run import Delivery, Run
from reporter.options import GATE, PER_CALL, RECORD, Moment, given, with_keywords
from reporter.options.python_errors import methods_naming_keywords
from reporter.options.typed import GateKeywords, JudgingKeywords, RecordKeywords
from reporter.render.documents import Result, importation, verification
from reporter.render.views.base import Wording
from reporter.report import Report, rendition_of, threshold_of
from reporter.store.location import hide_password
from reporter.store.store import Store
from reporter.workflows.gating import check_against_rules
from reporter.workflows.rendition import Origin, Rendition
from reporter.workflows.results import about_damage, only_damaged
from reporter.workflows.trends import digest_of, full_history
from reporter.workflows.workspace import Location, Workspace

if TYPE_CHECKING:
    from pandas import DataFrame

    from reporter.workflows.recording import Data, Progress


_LOG = logging.getLogger(__name__)


@methods_naming_keywords
class Archive:
    """Runs kept in a SQLite file or at a postgresql:// URL. The first `record` creates it.

    With no location: REPORTER_ARCHIVE, else reporter.toml, else reporter.db. A run is named
    "experiment/name", "name" where that is unique, or "experiment/@latest", "@previous" or "@baseline".
    """

    def __init__(self, location: Location | Workspace | None = None) -> None:
        self._workspace = location if isinstance(location, Workspace) else Workspace(location)
        self._settings, self._store = self._workspace.settings, self._workspace.store

    @with_keywords(RECORD)
    def record(
        self,
        data: Data | Sequence[Data] | Report | None = None,
        *,
        replace: bool | None = False,
        threshold_from: str | Report | None = None,
        progress: Progress | None = None,
        **options: Unpack[RecordKeywords],
    ) -> Report:
        """Archive a file or DataFrame and return its report; or a list of them, and return their listing.

        A file that holds several models gives a listing too.
        `data` may also be a report made without an archive. With no data, the run has only its `values`.
        With `replace`, it takes the place of the run of its name, whose earlier version is kept.
        Keywords follow the options of `reporter record`. `progress` is told the bytes read and their total.
        """
        from reporter.workflows.archiving import archive_all

        many = isinstance(data, list | tuple)
        sources = [_source(each) for each in (data if isinstance(data, list | tuple) else [data])]
        evaluations = archive_all(
            self._workspace,
            sources,
            options,
            progress,
            threshold_from=threshold_of(threshold_from)
            if isinstance(threshold_from, Report)
            else threshold_from,
            replacing=bool(replace),
        )
        if not many and len(evaluations) == 1:
            return self._report(evaluations[0], evaluations[0].run)
        return self._listing_of(evaluations)

    @with_keywords(PER_CALL)
    def report(self, run: str, *, search: bool | None = None, **overrides: Unpack[JudgingKeywords]) -> Report:
        """One run's report. Options such as `threshold`, `slices` and `groups` hold for this call."""
        found = self._store().find(run)
        return self._report(self._workspace.results(overrides, search).evaluation(found), found)

    @with_keywords(PER_CALL)
    def compare(
        self,
        baseline: str,
        candidate: str,
        *,
        metric: str | None = None,
        detect: float | str | None = None,
        search: bool | None = None,
        **overrides: Unpack[JudgingKeywords],
    ) -> Report:
        """Whether the candidate is better than the baseline on `metric`, and where it is worse.

        With `detect`, such as 0.01 or "1%", it also says how many samples would show a change of that size.
        """
        old, new = self._store().find(baseline), self._store().find(candidate)
        results = self._workspace.results(overrides, search)
        context = results.context([old, new], metric)
        judgement = results.judgement(old, new, context, checked_amount(detect, "--detect"))
        return self._report(judgement, new, f"{new.experiment}-{new.name}-vs-{old.name}")

    @with_keywords(PER_CALL)
    def history(
        self,
        experiment: str,
        *,
        metric: str | None = None,
        last: int | None = None,
        since: Moment | None = None,
        tags: Names | None = None,
        search: bool | None = None,
        **overrides: Unpack[JudgingKeywords],
    ) -> Report:
        """The trend over an experiment's runs, and the verdicts on the latest."""
        runs, damaged = self._matching(experiment, tags, since, checked_count(last, "--last"))
        results = self._workspace.results(overrides, search)
        history = full_history(results, runs, results.runs_cut_off(runs, several(tags)), metric, damaged)
        return self._report(history, history.latest.run, f"{experiment}-history")

    def digest(
        self, *, since: Moment | None = None, tags: Names | None = None, search: bool | None = None
    ) -> Report:
        """What changed in every experiment since a date, or in a span such as "2w". By default, "7d"."""
        store = self._store()
        digest = digest_of(self._workspace.results(search=search), parse_since(since or "7d"), tags)

        def log(deliveries: Sequence[Delivery]) -> None:
            for update in digest.updates:
                store.log_deliveries(update.history.latest.run, deliveries)

        return Report(Rendition(digest, Origin(self._settings, "digest", None, log)))

    @with_keywords(PER_CALL)
    def rank(
        self,
        experiment: str,
        *,
        by: Names | None = None,
        folds: bool | None = False,
        metric: str | None = None,
        baseline: str | None = None,
        since: Moment | None = None,
        tags: Names | None = None,
        search: bool | None = None,
        **overrides: Unpack[JudgingKeywords],
    ) -> Report:
        """Which candidate is best, and which are tied with it.

        A candidate is a run, or all runs that share the parameters `by`: its seeds, or its `folds`.
        """
        from reporter.workflows.ranking import rank_runs

        runs, damaged = self._matching(experiment, tags, since)
        ranking = rank_runs(
            self._workspace,
            runs,
            overrides,
            by=several(by),
            folds=bool(folds),
            metric=metric,
            baseline=None if baseline is None else str(baseline),
            search=search,
        )
        ranking = replace(ranking, notices=[*about_damage(damaged), *ranking.notices])
        return self._report(ranking, ranking.leader.runs[-1], f"{experiment}-ranking")

    @with_keywords(GATE | PER_CALL)
    def check(
        self,
        run: str,
        *,
        baseline: str | None = None,
        metric: str | None = None,
        **options: Unpack[GateKeywords],
    ) -> Report:
        """Judge a run by these rules and those in reporter.toml. The report's `passed` has the outcome."""
        found = self._store().find(run)
        check = check_against_rules(self._workspace, found, metric, {**options, "baseline": baseline})
        return self._report(check, found, f"{found.experiment}-{found.name}-check")

    def labels(
        self,
        experiment: str,
        *,
        dataset: str | None = None,
        limit: int | None = None,
        show: Names | None = None,
    ) -> Report:
        """The samples whose label the runs on the latest test set, or on `dataset`, dispute. At most 500.

        Saved as .xlsx or .csv, it is a sheet to fill in and to give to `amend`.
        """
        from reporter.workflows.labelling import review_of

        review = review_of(self._workspace, experiment, dataset, limit, show)
        return self._report(review, review.latest, f"{experiment}-labels")

    def runs(
        self,
        experiment: str | None = None,
        *,
        tags: Names | None = None,
        since: Moment | None = None,
        sort: str | None = None,
        limit: int | None = None,
    ) -> DataFrame:
        """A row for each run: oldest first, or best first by the metric `sort`."""
        return listing_report(
            self._workspace, experiment, tags=tags, since=since, sort=sort, limit=limit
        ).to_frame()

    def samples(self, run: str, *, errors: bool = False, where: Conditions | None = None) -> DataFrame:
        """A row for each sample, as it was recorded.

        `errors` and `where`, such as {"device": "watch"}, keep only those, the most confident error first.
        """
        from reporter.analysis.selection import Selection, select
        from reporter.render.frames import samples_frame, selected_frame

        found = self._store().find(run)
        samples = self._store().samples(found)
        if not (errors or where):
            return samples_frame(found, samples)
        return selected_frame(select(found, samples, Selection(bool(errors), where)))

    def export(
        self, run: str, path: Location, *, errors: bool = False, where: Conditions | None = None
    ) -> Path:
        """Write a run's samples, or those that `samples` would keep, as .csv, .parquet or .xlsx."""
        from reporter.render.spreadsheets import write_table

        form_of(Path(path), TABLE_FORMS)
        found = self._store().find(run)
        if has_checksum(Path(path), found.source.sha256):
            raise InputError(f"-o {path} would overwrite the file that the run came from. Give another name.")
        write_table(self.samples(found.path, errors=errors, where=where), Path(path))
        return Path(path)

    def edit(
        self,
        run: str,
        *,
        note: str | None = None,
        tags: Names | None = None,
        untags: Names | None = None,
        baseline: bool | None = None,
    ) -> str:
        """Change a run's note ("" clears it), tags or baseline mark. Returns its full name."""
        found = self._store().find(run)
        if tag := next((tag for tag in checked_tags(untags) if tag not in found.tags), None):
            raise InputError(f"--untag: {found.path} has no tag {tag!r}. {suggest(tag, found.tags)}")
        note = None if note is None else checked_text(note, "--note")
        return (
            self._store()
            .edit(found, note=note, tags=checked_tags(tags), untags=checked_tags(untags), baseline=baseline)
            .path
        )

    @with_keywords(RECORD)
    def amend(
        self,
        runs: str | Sequence[str],
        *,
        all: bool | None = None,
        reason: str | None = None,
        undo: bool | None = None,
        unset: Names | None = None,
        threshold_from: str | None = None,
        **keywords: Unpack[RecordKeywords],
    ) -> Report:
        """Judge a run anew and return its report; or a list of them, all or none, and return their listing.

        Keywords are those of `record`, such as `labels_file` or `name`. `undo` restores the version before.
        With `all`, `runs` is an experiment: it amends a test set's runs, and says which verdicts changed.
        """
        from reporter.workflows.amending import Request, amend_all, undo_all

        options: dict[str, Any] = {**keywords, "threshold_from": threshold_from}
        references: list[Any] = list(runs) if isinstance(runs, list | tuple) else [runs]
        if all:
            from reporter.workflows.labelling import amend_test_set

            amended = amend_test_set(self._workspace, references, options, unset, reason, undo=bool(undo))
            return self._report(amended, amended.entries[-1].run, f"{references[0]}-runs")
        found = list({run.key: run for run in map(self._store().find, references)}.values())
        if not found:
            raise InputError("There is no run to amend.")
        if not undo:
            now = amend_all(self._workspace, found, Request.of(options, unset, reason, len(found)))
        elif reason is not None or unset or given(options, RECORD):
            raise InputError("--undo restores the version before as it was, and takes no other option.")
        else:
            now = undo_all(self._workspace, found)
        if isinstance(runs, str):
            return self.report(now[0].path)
        entries = self._workspace.results().entries(now, overall_only=True)
        listing = Listing(entries, None, about_amended_runs(now))
        return self._report(listing, now[-1], f"{now[-1].experiment}-runs")

    def delete(self, run: str) -> None:
        """Remove a run for good, even a damaged one. A warning names any upgrade's backup that has it."""
        for backup in self._store().delete(run):
            _LOG.warning(
                "The samples of %s remain in %s, from an upgrade. Remove that to erase them.", run, backup
            )

    def copy(self, to: Location, runs: Names | None = None) -> dict[str, list[str]]:
        """Bring `to` up to date with every run, or with these runs and experiments, and repair its copies.

        Returns names under copied (of which some are also under updated or repaired), present, conflicts,
        damaged and unrepaired.
        """
        source, only = self._workspace.store_to_salvage(), several(runs)
        source.keys_of(only)  # so that a wrong name makes no archive
        outcomes = source.copy_to(Store(os.fspath(to), create=True), only)
        return {outcome: list(names) for outcome, names in vars(outcomes).items()}

    def import_mlflow(
        self,
        uri: Location,
        *,
        experiment: str | None = None,
        no_tables: bool = False,
        progress: Progress | None = None,
    ) -> dict[str, Any]:
        """Add each finished run of an MLflow store that is not here yet. Returns what `--json` prints.

        `progress` is told the runs done and their total.
        """
        from reporter.workflows.importing import import_mlflow

        return importation(
            *import_mlflow(
                self._workspace, os.fspath(uri), experiment, no_tables=no_tables, progress=progress
            )
        )

    def verify(self) -> dict[str, Any]:
        """Read every run back against its checksums. Returns what `reporter verify --json` prints."""
        store = self._workspace.store_to_salvage()
        verdicts = store.verify()
        return verification(
            {verdict.run: verdict.problem for verdict in verdicts if verdict.run != store.display},
            next((verdict.problem for verdict in verdicts if verdict.run == store.display), None),
        )

    def site(
        self,
        folder: Location,
        *,
        lang: str | None = None,
        vocabulary: str | None = None,
        title: str | None = None,
    ) -> Path:
        """Write the whole archive as static pages, and return the front page."""
        from reporter.workflows.publishing import build_site

        update = build_site(
            self._workspace.results(), self._settings, Wording(lang, vocabulary, title), Path(folder)
        )
        _LOG.info(
            "Pages: %d written, %d unchanged, %d removed.", update.written, update.unchanged, update.removed
        )
        return update.index

    def __repr__(self) -> str:
        return f"Archive({hide_password(self._workspace.location)!r})"

    def _listing_of(self, evaluations: list[Evaluation]) -> Report:
        evaluations.sort(key=lambda each: (each.run.evaluated_at, each.run.key))
        entries = [ListedRun(each.run, each.summary()) for each in evaluations]
        notices = [replace(notice, run=each.run.path) for each in evaluations for notice in each.notices]
        last = entries[-1].run
        return self._report(Listing(entries, None, notices), last, f"{last.experiment}-runs")

    def _matching(
        self, experiment: str, tags: Names | None, since: Moment | None, last: int | None = None
    ) -> tuple[list[Run], list[str]]:
        """The runs that the filters choose, and the names of any that are damaged."""
        damaged: list[str] = []
        runs = self._workspace.select(experiment, tags, since, last, damaged)
        if damaged and not runs:
            raise only_damaged(damaged)
        if not runs:
            raise InputError(
                f"No run of {experiment} matches. Widen --since or --tag, or see `reporter list`.",
                code="no_match",
            )
        return runs, damaged

    def _report(self, result: Result, run: Run, name: str | None = None) -> Report:
        """The result as a report, whose deliveries are logged with `run`."""
        log = partial(self._store().log_deliveries, run)
        name = name or f"{run.experiment}-{run.name}"
        if run.experiment == "default":
            name = name.removeprefix("default-")
        return Report(Rendition(result, Origin(self._settings, name, run.experiment, log)))


def listing_report(workspace: Workspace, experiment: str | None, **choice: Any) -> Report:
    return Report(
        Rendition(workspace.listing(experiment, **choice), Origin(workspace.settings, "runs", experiment))
    )


def _source(data: Any) -> Any:
    if not isinstance(data, Report):
        return data
    if (arrays := rendition_of(data).origin.arrays) is None:
        raise InputError(
            "Only a report of `evaluate`, `evaluate_estimator` or `cross_validate` can be recorded. "
            "This one is from an archive, or is about several runs."
        )
    return arrays
