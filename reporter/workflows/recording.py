"""From a file and its options to a run that is ready to be stored."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reporter.analysis.evaluation import Evaluation, evaluate_run
from reporter.errors import InputError
from reporter.measure.disclosure import for_reports
from reporter.measure.slices import column_names, has_lookalikes, resolve_columns
from reporter.model.checks import checked_name, name_from_file, usable_name
from reporter.model.criteria import USUAL_REFRACTORY, Criteria, ThresholdRule
from reporter.model.dates import parse_date
from reporter.model.fingerprint import content_hash, fingerprint_test_set
from reporter.model.later_fields import identifying_additions
from reporter.model.run import Run
from reporter.model.samples import Samples
from reporter.options import DESCRIBING, RECORD, RecordOptions, given
from reporter.readers.read import Reading, read_models
from reporter.readers.several_models import Model
from reporter.settings import Settings, naming_the_file
from reporter.workflows.arrays import Arrays
from reporter.workflows.figures import beside_samples, reported_run
from reporter.workflows.provenance import provenance_here
from reporter.workflows.tuning import TunedThreshold, with_tuning_checked

if TYPE_CHECKING:
    from pandas import DataFrame

    Data = str | os.PathLike[str] | DataFrame

Progress = Callable[[int, int | None], None]


@dataclass(frozen=True)
class Prepared:
    """A run that is ready to be stored.

    `named` is whether the user chose the name; if not, a taken one may get a number.
    """

    samples: Samples | None
    evaluation: Evaluation
    named: bool


def with_defaults(keywords: Mapping[str, Any], settings: Settings) -> RecordOptions:
    """The options given, over the experiment's defaults in the settings file."""
    asked = given(keywords, RECORD)
    experiment = asked.get("experiment", RecordOptions.experiment)
    replaced = {RECORD[name].replaces for name, value in asked.items() if RECORD[name].replaces and value}
    with naming_the_file(experiment):
        defaults = settings.experiment(experiment).record_defaults()
        kept = {name: value for name, value in defaults.items() if name not in {*replaced, *asked}}
        criteria_of(
            RecordOptions(**{name: kept[name] for name in kept.keys() & {"p_target", "negative_hours"}})
        )
    return RecordOptions.of(kept | asked)


def options_for(
    sources: Sequence[Data | Arrays | None], keywords: Mapping[str, Any], settings: Settings
) -> RecordOptions:
    """The options for these sources.

    A file takes every option. Arrays have been read and judged already, and figures never are.
    """
    first, asked = next(iter(sources), ""), given(keywords, RECORD)
    if len(sources) > 1 and any(source is None or isinstance(source, Arrays) for source in sources):
        raise InputError("A list is for files and DataFrames. Record anything else with a call of its own.")
    others = [name for name, value in asked.items() if name not in DESCRIBING and _is_set(value)]
    if isinstance(first, Arrays):
        for name in set(others) - {"threshold_from"}:
            raise InputError(
                f"A report is recorded with the settings that `evaluate` had, so {name}= has no effect."
            )
        for name in {"name", "threshold_from"} & asked.keys() if first.out_of_fold else ():
            raise InputError(
                "The runs of a cross-validation keep their models' names and thresholds, "
                f"so it takes no {name}=. To keep two apart, give each an experiment."
            )
        return first.with_options({name: asked[name] for name in asked if name in (*DESCRIBING, *others)})
    if first is None and others and asked.get("values"):
        raise InputError(
            f"{RECORD[others[0]].flag} needs a FILE. A run of figures has no samples to apply it to."
        )
    return with_defaults(keywords, settings)


def _is_set(value: object) -> bool:
    return value is not False and not (isinstance(value, tuple) and not value)


def prepare_all(
    sources: Sequence[Data | Arrays | None],
    options: RecordOptions,
    tuned: TunedThreshold | None,
    progress: Progress | None,
) -> list[Prepared]:
    """Reads and judges every source before any is stored, so that one bad file stores none.

    None stands for a run that has only figures.
    """
    if not sources:
        raise InputError("There is no file to record.")
    if len(sources) > 1 and options.name is not None:
        raise InputError("--name is for one file. With several, each run is named after its file.")
    if len(sources) > 1 and (options.values or options.model):
        raise InputError("--value and --model describe one run. Record each file with a command of its own.")
    dates = (None,) if options.date is None else options.date
    if len(dates) not in (1, len(sources)):
        raise InputError(
            f"Give --date once, or once for each file. There are {len(dates)} dates and {len(sources)} files."
        )
    moments = [None if date is None else parse_date(date) for date in dates] * (len(sources) // len(dates))
    criteria, provenance = criteria_of(options, tuned), provenance_here(options.model)
    prepared = []
    for source, moment in zip(sources, moments, strict=True):
        if source is None:
            run = replace(reported_run(options, moment), provenance=provenance)
            prepared.append(Prepared(None, evaluate_run(run, None), options.name is not None))
            continue
        models = source.models if isinstance(source, Arrays) else read_models(source, options, progress)
        if len(models) > 1 and (options.values or options.model):
            raise InputError("--value and --model describe one run. Add them to each with `reporter amend`.")
        # Several runs give a listing, which shows no weak spots.
        search = options.search is not False and len(sources) == len(models) == 1
        # A second "forest-fold1" under another name would pass for another seed of that model.
        is_named = options.name is not None or (isinstance(source, Arrays) and bool(source.out_of_fold))
        for model, reading in models:
            name = _run_name(options.name, _default_name(source), model, is_only_file=len(sources) == 1)
            run = replace(
                _run_of(model, reading, name, options, criteria, moment, tuned), provenance=provenance
            )
            evaluation = evaluate_run(run, for_reports(run, reading.samples), search=search)
            prepared.append(Prepared(reading.samples, evaluation, is_named))
    return prepared


def runs_of(arrays: Arrays, options: RecordOptions) -> Iterator[tuple[Run, Samples]]:
    """The runs of these arrays, as they would be recorded now."""
    criteria = criteria_of(options, arrays.tuned)
    for model, reading in arrays.models:
        name = _run_name(options.name, _default_name(arrays), model, is_only_file=True)
        yield _run_of(model, reading, name, options, criteria, None, arrays.tuned), reading.samples


def _run_of(
    model: Model,
    reading: Reading,
    name: str,
    options: RecordOptions,
    criteria: Criteria,
    evaluated_at: datetime | None,
    tuned: TunedThreshold | None,
) -> Run:
    described = replace(options, name=name, params=(options.params or {}) | model.params)
    run = new_run(reading, described, criteria, evaluated_at, name)
    return run if tuned is None else with_tuning_checked(run, reading.samples, tuned)


def _run_name(given: str | None, of_file: str, model: Model, *, is_only_file: bool) -> str:
    """The name of one run.

    One of a file's models is named by its column or value, after --name or its file among several.
    """
    if not model.names:
        return given or checked_name(of_file, "--name")
    prefix = [given] if given else [] if is_only_file else [of_file]
    return usable_name("-".join([*prefix, *model.names])) or of_file


def _default_name(source: Data | Arrays) -> str:
    if isinstance(source, Arrays):
        return "evaluation"
    if not isinstance(source, str | os.PathLike):
        return "run"
    return "stdin" if os.fspath(source) == "-" else name_from_file(Path(source).name)


def criteria_of(options: RecordOptions, tuned: TunedThreshold | None = None) -> Criteria:
    kept: dict[str, Any] = {each.name: getattr(options, each.name, None) for each in fields(Criteria)}
    if tuned is not None:
        kept |= {"threshold": None, **tuned.criteria, "threshold_from": tuned.run.path}
    return Criteria().updated(**{name: value for name, value in kept.items() if value is not None})


def new_run(
    reading: Reading,
    options: RecordOptions,
    criteria: Criteria,
    evaluated_at: datetime | None,
    default_name: str,
) -> Run:
    samples, now = reading.samples, datetime.now(UTC)
    run = Run(
        experiment=options.experiment,
        name=options.name or checked_name(default_name, "--name"),
        evaluated_at=evaluated_at or now,
        recorded_at=now,
        criteria=criteria,
        source=reading.source,
        sample_count=len(samples),
        test_set=fingerprint_test_set(samples),
        identity="",
        dataset=options.dataset,
        params=options.params or {},
        tags=options.tags,
        note=options.note,
        values=beside_samples(options.values),
    )
    run = replace(run, criteria=settled(run, reading))
    return replace(run, identity=content_hash(samples, _identifying(run, evaluated_at)))


def given_date(run: Run) -> datetime | None:
    """The date that the run was given, if any.

    A run that was given no date has that of its recording, which does not identify it.
    """
    return None if run.evaluated_at == run.recorded_at else run.evaluated_at


def identity_of(run: Run, samples: Samples) -> str:
    return content_hash(samples, _identifying(run, given_date(run)))


def settled(run: Run, reading: Reading) -> Criteria:
    """The criteria that were asked for, completed by what the reading found."""
    kept = {each.name for each in fields(Criteria)} - {"fold_labels", "as_is"}
    criteria = replace(run.criteria, **{name: value for name, value in reading.taken.items() if name in kept})
    samples = reading.samples
    rule = criteria.threshold or (ThresholdRule("eer") if reading.source.is_score_list else None)
    slices = resolve_columns(criteria.slices, column_names(run, samples), reading.source.name)
    criteria = replace(criteria, refractory=_refractory(criteria, samples))
    return replace(
        criteria,
        positive=reading.positive,
        multi_label=reading.samples.labels.ndim == 2,
        threshold=rule,
        slices=slices,
        fold_labels=_joins_slice_values(criteria, samples, slices),
    )


def _joins_slice_values(criteria: Criteria, samples: Samples, slices: Sequence[str]) -> bool:
    """Whether the run joins its slices' spellings.

    Only where a slice has spellings to join, so that any other run stays the run that it was before.
    """
    return criteria.joins_spellings and any(has_lookalikes(samples, name) for name in slices)


def _refractory(criteria: Criteria, samples: Samples) -> int | None:
    if samples.frames is None and criteria.refractory is not None:
        raise InputError("--refractory counts frames. Name their column with --frames, or leave it out.")
    return None if samples.frames is None else criteria.refractory or USUAL_REFRACTORY


def _identifying(run: Run, evaluated_at: datetime | None) -> list[object]:
    """What tells two recordings of the same samples apart. Archives hold its hash, so its shape is fixed."""
    criteria = run.criteria
    settings: list[object] = [
        (
            criteria.positive,
            criteria.lower_is_positive,
            str(criteria.threshold),
            criteria.threshold_from,
            sorted(criteria.slices),
        ),
        criteria.p_target,
        criteria.negative_hours,
        sorted((key, str(value)) for key, value in run.params.items()),
        run.dataset,
        evaluated_at and evaluated_at.isoformat(),
    ]
    later = [identifying_additions(criteria), identifying_additions(run.source)]
    if run.values:
        later.append(sorted(run.values.items()))
    return [*settings, later] if any(later) else settings
