"""Everything that is said about one run."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import timedelta

import numpy as np

from reporter.analysis.amendments import about_amendments
from reporter.analysis.comparison.primary import primary_key
from reporter.analysis.rules import Outcome
from reporter.analysis.search.classes import clearly_weak_class
from reporter.analysis.search.columns import Scope
from reporter.analysis.search.error_sources import ErrorSource
from reporter.analysis.search.spots import WeakSpot, find_error_places
from reporter.measure.confusion import Confusion
from reporter.measure.groups import GroupErrors, worst_groups
from reporter.measure.metrics.base import applicable
from reporter.measure.mistakes import MISTAKES_LISTED, Mistake, describe_mistakes
from reporter.measure.operating_points import OperatingPoint
from reporter.measure.sampling import Sampling
from reporter.measure.scorecard import Details, FalseWake, Scorecard, SliceResult
from reporter.measure.slices import column_names, resolve_columns, slice_together
from reporter.measure.tasks import decide, task_of
from reporter.measure.values import with_values
from reporter.model.estimate import OVERALL, Estimate, MetricsByPart, PartMetrics, Where
from reporter.model.notice import Notice
from reporter.model.run import Delivery, Run
from reporter.model.samples import Samples

_FALSE_WAKES_KEPT = 1000


@dataclass(frozen=True)
class Evaluation:
    """One run, measured. With no `search`, the `weak_spots` are from the named slices alone.

    A run that has only figures has an empty scorecard, and no task.
    """

    run: Run
    card: Scorecard
    notices: list[Notice]
    task: str | None = None
    primary: str | None = None
    details: Details = field(default_factory=Details)
    slices: list[SliceResult] = field(default_factory=list)
    weak_spots: list[WeakSpot] = field(default_factory=list)
    error_sources: list[ErrorSource] = field(default_factory=list)
    search: Scope | None = None
    worst_groups: list[GroupErrors] = field(default_factory=list)
    mistakes: list[Mistake] = field(default_factory=list)
    calibration: list[tuple[float, float, int]] = field(default_factory=list)
    false_wakes: list[FalseWake] = field(default_factory=list)
    deliveries: list[Delivery] = field(default_factory=list)
    targets: list[Outcome] = field(default_factory=list)

    @property
    def cheaper_point(self) -> OperatingPoint | None:
        """The cheapest threshold, if even the top of its interval is under what the run costs now."""
        point = next(
            (each for each in self.details.operating_points if each.threshold.rule.kind == "cost"), None
        )
        if point is None or point.threshold.value is None:
            return None
        at_most, now = point.metrics["cost"].high, self.card.metrics["cost"].value
        return point if at_most is not None and now is not None and at_most < now else None

    @property
    def metrics(self) -> dict[str, Estimate]:
        return with_values(self.run, self.card.metrics)

    def summary(self) -> MetricsByPart:
        rule = str(self.card.threshold.rule) if self.card.threshold else None
        summary = {OVERALL: PartMetrics(self.card.samples, self.card.metrics, rule)}
        for name, result in self.card.per_class.items():
            summary[Where(class_name=name)] = PartMetrics(
                int(result.counts.positives), applicable(result.metrics)
            )
        return summary | {part.where: PartMetrics(part.samples, part.metrics) for part in self.slices}


def evaluate_run(run: Run, samples: Samples | None, *, search: bool = False) -> Evaluation:
    if samples is None:
        nothing = np.zeros(0, np.int64)
        card = Scorecard(Sampling(), Confusion((), nothing, nothing, nothing), {}, {})
        return Evaluation(run, card, list(cautions_about_record(run)))
    columns = resolve_columns(run.criteria.slices, column_names(run, samples), run.name)
    run = replace(run, criteria=replace(run.criteria, slices=columns))
    task, evidence = task_of(run), decide(run, samples)
    card = task.scorecard(evidence)
    slicings = [slice_together(name, [(samples, name)], fold=run.criteria.fold_labels)[0] for name in columns]
    slices = [task.measure_slice(evidence, *part) for slicing in slicings for part in slicing.parts()]
    surest = evidence.most_confident(np.flatnonzero(~evidence.correct), MISTAKES_LISTED)
    weak_spots, sources, scope = find_error_places(run, samples, evidence, slicings, search=search)
    return Evaluation(
        run=run,
        task=task.name,
        primary=primary_key(run, None, [evidence.rule]),
        card=replace(card, weak_class=clearly_weak_class(evidence, card)),
        details=task.details(evidence),
        slices=slices,
        weak_spots=weak_spots,
        error_sources=sources,
        search=scope,
        worst_groups=worst_groups(evidence),
        mistakes=describe_mistakes(evidence, samples, surest),
        false_wakes=task.false_wakes(evidence, samples, _FALSE_WAKES_KEPT),
        calibration=evidence.forecasts.calibration if evidence.forecasts else [],
        notices=[
            *cautions(run, samples, card),
            *(notice for slicing in slicings for notice in slicing.cautions()),
        ],
    )


def cautions(run: Run, samples: Samples, card: Scorecard) -> Iterator[Notice]:
    """What a reader should know before trusting one run's figures."""
    from reporter.measure.sampling_columns import sampling_cautions

    yield from cautions_about_record(run)
    yield from sampling_cautions(run, samples, card.sampling)
    yield from task_of(run).cautions(run, card)


def cautions_about_record(run: Run) -> Iterator[Notice]:
    """The cautions that need no samples."""
    yield from about_amendments(run)
    if run.source.skipped:
        yield Notice("skipped_rows", {"count": run.source.skipped})
    yield from run.source.notices
    # A day's grace, for time zones.
    if run.evaluated_at > run.recorded_at + timedelta(days=1):
        yield Notice("date_in_future", {"date": run.evaluated_at.date().isoformat()})
