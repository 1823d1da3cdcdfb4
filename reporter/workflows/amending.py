"""From the options of `amend` to a new version of each run."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from reporter.analysis.evaluation import evaluate_run
from reporter.errors import InputError, quoted_list, suggest
from reporter.measure.disclosure import for_reports
from reporter.model.amendment import Alteration, Amendment, Setting, alterations
from reporter.model.checks import checked_text, several
from reporter.model.criteria import Criteria
from reporter.model.dates import parse_date
from reporter.model.estimate import MetricsByPart
from reporter.model.fingerprint import content_hash, fingerprint_test_set
from reporter.model.labels import metric_key
from reporter.model.remarks import without_secrets
from reporter.model.review import CORRECTED
from reporter.model.run import Run
from reporter.model.samples import Samples
from reporter.options import DESCRIBING, PER_CALL, RECORD, RecordOptions, given
from reporter.readers.archived.rereading import reread
from reporter.readers.archived.review_sheet import ReviewSheet
from reporter.readers.columns.assemble import Reading
from reporter.workflows.figures import beside_samples, reported_run
from reporter.workflows.provenance import model_file
from reporter.workflows.recording import given_date, identity_of, settled
from reporter.workflows.tuning import TunedThreshold, with_tuning_checked
from reporter.workflows.workspace import Workspace

_log = logging.getLogger(__name__)

# These need no second reading of the samples.
_JUDGING = {*PER_CALL, "threshold_from"} - {"fold_labels"}
_OF_THE_LABELS_FILE = ("format", "encoding", "sheet")
_OF_THE_SHEET = (*_OF_THE_LABELS_FILE, "labels_file", "label")
_CRITERIA = {each.name for each in fields(Criteria)}
_UNSETTABLE = {
    RECORD[name].flag.removeprefix("--"): name
    for name in RECORD
    if name in _CRITERIA or name in ("dataset", "note", "tags", "params", "values", "model", "duration")
}
# Warnings about how the file was read, by the options that settle them.
_SETTLED_BY = {
    "prediction": {"decisions_found", "decisions_unused", "label_as_prediction", "winners_beside_classes"},
    "score": {"confidence_converted", "confidence_unused", "probabilities_incomplete", "score_unused"},
    "positive": {"score_unused"},
    "threshold": {"all_accepted", "decisions_unused", "threshold_from_same_samples"},
    "threshold_from": {"all_accepted", "decisions_unused", "threshold_from_same_samples"},
    "label": {"truth_elsewhere", "truth_from_scores"},
}


@dataclass(frozen=True)
class Request:
    """What `amend` was asked to do.

    `asked` has the options given. `unset` has keywords of options, and names such as param.lr.
    """

    asked: dict[str, Any]
    unset: tuple[str, ...]
    reason: str | None
    at: datetime
    sheet: ReviewSheet | None = None

    @classmethod
    def of(cls, keywords: Mapping[str, Any], unset: object, reason: object, count: int) -> "Request":
        asked = given(keywords, RECORD)
        if not asked and not several(unset):
            raise InputError(
                "There is nothing to amend. Give --labels-file, --name, another option of `record`, "
                "--unset or --undo."
            )
        if "impostors" in asked:
            raise InputError(
                "--impostors adds samples, which makes another run. Record both files under a new name."
            )
        for name in _OF_THE_LABELS_FILE:
            if name in asked and "labels_file" not in asked:
                raise InputError(
                    f"{RECORD[name].flag} says how to read a file, and the archive has the run's samples, "
                    "not its file. Here it goes with --labels-file. If the file was misread, record it anew."
                )
        if "name" in asked and count > 1:
            raise InputError("--name is for one run.")
        if len(asked.get("date", (None,))) not in (1, count):
            raise InputError(f"Give --date once, or once for each of the {count} runs.")
        why = None if reason is None else checked_text(reason, "--reason").strip() or None
        sheet = ReviewSheet.read(RecordOptions.of(asked))
        return cls(asked, tuple(map(_unsettable, several(unset))), why, datetime.now(UTC), sheet)

    @property
    def names(self) -> set[str]:
        return {*self.asked, *(name.partition(".")[0] + "s" if "." in name else name for name in self.unset)}

    def for_run(self, position: int) -> "Request":
        dates = self.asked.get("date", ())
        return replace(self, asked=self.asked | {"date": dates[position:]}) if len(dates) > 1 else self


def _unsettable(typed: str) -> str:
    if typed.startswith(("param.", "value.")):
        return typed
    name = typed.removeprefix("--").replace("_", "-")
    if typed not in _UNSETTABLE.values() and name not in _UNSETTABLE:
        known = [*_UNSETTABLE, "param.NAME", "value.NAME"]
        raise InputError(f"--unset {typed}: a run keeps no such option. {suggest(name, known)}")
    return _UNSETTABLE.get(name, typed)


def with_sheet_matched(workspace: Workspace, runs: Sequence[Run], request: Request) -> Request:
    """The request with a review sheet's filled rows as its file of labels.

    One run at least must fit all the sheet.
    """
    sheet, store, errors = request.sheet, workspace.store(), []
    if sheet is None:
        return request

    def earlier(run: Run) -> Iterator[Samples]:
        for place, amendment in enumerate(run.amendments):
            if amendment.alters("labels"):
                yield store.earlier_samples(run, place)

    versions = {run.test_set: run for run in runs}
    for run in sorted(versions.values(), key=lambda run: (run.evaluated_at, run.key), reverse=True):
        samples, ignored = for_reports(run, store.samples(run)), request.asked.get("ignore_label", ())
        try:
            reviewed = sheet.matched(run, samples, partial(earlier, run), ignored)
        except InputError as error:
            errors.append(error)
            continue
        asked = {name: value for name, value in request.asked.items() if name not in _OF_THE_SHEET}
        if reviewed.labels:
            asked["labels_file"] = reviewed
        else:
            _log.warning("No row of %s has a %s, so no label changes.", sheet.table.name, CORRECTED)
        return replace(request, asked=asked, sheet=None)
    raise errors[0]


def amend_all(workspace: Workspace, runs: Sequence[Run], request: Request) -> list[Run]:
    """Amends the runs, and returns them as they now are.

    Every one is judged anew before any is stored, so that all change or none.
    """
    store, request = workspace.store(), with_sheet_matched(workspace, runs, request)
    summaries: dict[int | None, MetricsByPart] = {}

    def versions() -> Iterator[tuple[Run, Run, Samples | None]]:
        for position, run in enumerate(runs):
            before = None if run.is_reported else store.samples(run)
            try:
                amended, samples = _amended(workspace, run, before, request.for_run(position))
                if amended is run:
                    _log.info("%s is already so, and was left as it is.", run.path)
                    continue
                summaries[run.key] = evaluate_run(
                    amended, samples and for_reports(amended, samples)
                ).summary()
            except InputError as error:
                if len(runs) == 1:
                    raise
                raise InputError(f"No run was amended, because {run.path} cannot be. {error}") from None
            yield run, amended, None if samples is before else samples

    stored = {run.key: run for run in store.amend(versions())}
    for key, run in stored.items():
        store.cache(run, summaries[key])
        _log.info("Amended %s in %s. `reporter amend --undo` takes it back.", run.path, store.display)
    if "drop" in request.asked and stored:
        _log.warning(
            "The earlier version still holds the dropped columns. Only `reporter delete` erases them."
        )
    now = [stored.get(run.key, run) for run in runs]
    _mention_runs_left_behind(workspace, runs, now)
    return now


def undo_all(workspace: Workspace, runs: Sequence[Run]) -> list[Run]:
    restored = workspace.store().undo(runs)
    for amended, run in zip(runs, restored, strict=True):
        moment = amended.amendments[-1].at
        _log.info(
            "Restored %s as it was before the amendment of %s.", run.path, f"{moment:%Y-%m-%d %H:%M} UTC"
        )
    _mention_runs_left_behind(workspace, runs, restored)
    return restored


def _mention_runs_left_behind(workspace: Workspace, before: Sequence[Run], after: Sequence[Run]) -> None:
    former = {
        (old.experiment, old.test_set)
        for old, new in zip(before, after, strict=True)
        if old.test_set != new.test_set and not old.is_reported
    }
    experiments = {experiment for experiment, _ in former} & set(workspace.store().experiments())
    others = (run for experiment in sorted(experiments) for run in workspace.store().runs(experiment))
    if left := [run.path for run in others if (run.experiment, run.test_set) in former]:
        _log.warning(
            "Still on the former test set: %s. Amend them too, or they count as runs on another one.",
            quoted_list(left),
        )


def _amended(
    workspace: Workspace, run: Run, samples: Samples | None, request: Request
) -> tuple[Run, Samples | None]:
    """The run's next version, with its samples. They are the same objects if nothing changes."""
    new, judged, changed = without_secrets(_described(run, request)), samples, list[Alteration]()
    needing_samples = [name for name in RECORD if name in request.names and name not in DESCRIBING]
    if samples is None and needing_samples:
        raise InputError(f"{RECORD[needing_samples[0]].flag} needs samples, and {run.path} has only figures.")
    if samples is None:
        new = _with_figures_checked(new)
    else:
        beside_samples(new.values)
        if needing_samples:
            new, judged, changed = _judged(workspace, new, samples, request)
        # Left alone by a new name or note, whatever the recording took into account.
        if (identity := identity_of(new, judged or samples)) != identity_of(run, samples):
            new = replace(new, identity=identity)
    changed += alterations(settings_of(run), settings_of(new))
    if not changed and judged is samples:
        return run, samples
    amendment = Amendment(request.at, request.reason, tuple(changed or [Alteration("samples")]))
    return replace(new, amendments=(*run.amendments, amendment)), judged


def _with_figures_checked(run: Run) -> Run:
    if not run.values:
        raise InputError(f"{run.path} would have no figure left. `reporter delete` removes a run.")
    options = RecordOptions(values=run.values, params=run.params, dataset=run.dataset)
    anew = reported_run(options, given_date(run))
    return replace(run, values=anew.values, test_set=anew.test_set, identity=anew.identity)


def _described(run: Run, request: Request) -> Run:
    """The run with its new description. Parameters, values and tags are added to those that it has."""
    asked, unset = request.asked, request.unset
    params = {name: value for name, value in run.params.items() if not {"params", f"param.{name}"} & {*unset}}
    gone = {metric_key(name.removeprefix("value.")) for name in unset if name.startswith("value.")}
    values = {
        name: value
        for name, value in run.values.items()
        if "values" not in unset and metric_key(name) not in gone
    }
    spelled = {metric_key(name): name for name in values}
    values |= {spelled.get(metric_key(name), name): new for name, new in asked.get("values", {}).items()}
    model = None if "model" in unset else run.provenance.model
    plain: dict[str, Any] = {name: None for name in ("dataset", "note") if name in unset}
    plain |= {name: asked[name] for name in ("experiment", "name", "dataset", "note") if name in asked}
    return replace(
        run,
        **plain,
        params=params | asked.get("params", {}),
        values=values,
        tags=several((*(() if "tags" in unset else run.tags), *asked.get("tags", ()))),
        evaluated_at=parse_date(asked["date"][0]) if "date" in asked else run.evaluated_at,
        provenance=replace(run.provenance, model=model_file(asked["model"]) if "model" in asked else model),
    )


def _judged(
    workspace: Workspace, run: Run, samples: Samples, request: Request
) -> tuple[Run, Samples, list[Alteration]]:
    asked, names = request.asked, request.names
    criteria, tuned = _criteria(run.criteria, request), None
    if "threshold_from" in asked:
        origin = workspace.find_near(asked["threshold_from"], run.experiment)
        if origin.key == run.key:
            raise InputError(f"--threshold-from: {run.path} cannot take its threshold from itself.")
        tuned = TunedThreshold.of(origin, workspace.store().samples(origin))
        criteria = replace(criteria, **tuned.criteria, threshold_from=origin.path)
    reading, changed = Reading(samples, run.source, criteria.positive), []
    if names.difference(DESCRIBING, _JUDGING):
        options = replace(_options(criteria), **{name: asked[name] for name in asked.keys() - _CRITERIA})
        again = reread(run, samples, _options(run.criteria), options, names)
        reading, changed = again.reading, again.changed
        names |= {"label"} if again.has_new_truth else set()
        if content_hash(reading.samples, None) == content_hash(samples, None):
            reading = replace(reading, samples=samples)
    moot = {code for name in names for code in _SETTLED_BY.get(name, ())}
    notices = tuple(
        each for each in reading.source.notices if each.code not in moot or each not in run.source.notices
    )
    new = replace(
        run,
        criteria=settled(replace(run, criteria=criteria), reading),
        source=replace(reading.source, notices=notices),
        sample_count=len(reading.samples),
        test_set=run.test_set if reading.samples is samples else fingerprint_test_set(reading.samples),
    )
    if tuned is not None:
        return with_tuning_checked(new, reading.samples, tuned), reading.samples, changed
    is_renamed = any(each.what == "class_names" for each in changed) and "positive" not in names
    is_turned = run.criteria.lower_is_positive != criteria.lower_is_positive or (
        run.criteria.positive != reading.positive and not is_renamed
    )
    if criteria.threshold_from and is_turned:
        raise InputError(
            f"The threshold of {run.path} comes from {criteria.threshold_from}, and would now mean something "
            "else. Give --threshold or --threshold-from too."
        )
    return new, reading.samples, changed


def _criteria(recorded: Criteria, request: Request) -> Criteria:
    """The amended criteria. Slices and shown columns are added, and an option ends those that it excludes."""
    asked = {name: value for name, value in request.asked.items() if name in _CRITERIA}
    rivals = (rival for name, value in request.asked.items() if (rival := RECORD[name].replaces) and value)
    ended = {*request.unset, *rivals}
    if request.names & {"threshold", "threshold_from"}:
        ended |= {"threshold", "threshold_from", "label_thresholds"}
    if request.names & {"groups", "no_group"}:
        ended.add("group_pattern")
    kept = replace(recorded, **{name: getattr(Criteria, name) for name in _CRITERIA if name in ended})
    asked["slices"] = several((*kept.slices, *asked.get("slices", ())))
    asked["show"] = several((*kept.show, *asked.get("show", ())))
    asked["as_is"] = tuple(sorted({*kept.as_is, *asked.get("as_is", ())}))
    return kept.updated(**asked)


def _options(criteria: Criteria) -> RecordOptions:
    return RecordOptions(**{name: getattr(criteria, name) for name in RECORD if name in _CRITERIA})


def settings_of(run: Run) -> dict[str, Setting]:
    """All that an amendment can change apart from the samples, as a report will quote it."""
    described = {name: getattr(run, name) for name in ("experiment", "name", "dataset", "note", "tags")}
    criteria = {name: getattr(run.criteria, name) for name in RECORD if name in _CRITERIA}
    criteria["costs"] = tuple(f"{error}={amount:.12g}" for error, amount in run.criteria.costs)
    columns = {
        f"column.{role}": names for role, names in run.source.columns.items() if role != "probabilities"
    }
    date = f"{run.evaluated_at:%Y-%m-%d %H:%M:%S} UTC".removesuffix(" 00:00:00 UTC")
    model = run.provenance.model and f"{run.provenance.model.name} ({run.provenance.model.sha256[:8]})"
    settings = described | {"date": date, "model": model} | criteria | columns
    return {
        **{name: _plain(value) for name, value in settings.items()},
        **{f"param.{name}": value for name, value in run.params.items()},
        **{f"value.{name}": value for name, value in run.values.items()},
    }


def _plain(value: object) -> Setting:
    if value is None or isinstance(value, bool | int | float):
        return value
    return (", ".join(value) or None) if isinstance(value, tuple) else str(value)
