"""Two runs on the samples that they share, judged under one sampling."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reporter.analysis.comparison.pairing import Pairing
from reporter.analysis.evaluation import cautions
from reporter.measure.curves import Curve
from reporter.measure.evidence import Evidence
from reporter.measure.sampling import Sampling
from reporter.measure.scorecard import Scorecard
from reporter.measure.tasks import decide, task_of
from reporter.measure.values import with_values
from reporter.model.estimate import Estimate
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.model.samples import Rows, Samples

Recorded = tuple[Run, Samples]


@dataclass(frozen=True)
class Side:
    """One run, on the samples that are compared. Beside a run that has only figures, nothing is `decided`.

    `brought_groups` is whether the run has groups by itself, whichever both runs are judged by.
    """

    run: Run
    card: Scorecard
    notices: list[Notice]
    curve: Curve | None = None
    decided: tuple[Samples, Evidence] | None = None
    brought_groups: bool = False

    @property
    def samples(self) -> Samples:
        assert self.decided is not None
        return self.decided[0]

    @property
    def evidence(self) -> Evidence:
        assert self.decided is not None
        return self.decided[1]

    @property
    def metrics(self) -> dict[str, Estimate]:
        return with_values(self.run, self.card.metrics)


def measure_sides(
    baseline: Recorded, candidate: Recorded, pairing: Pairing
) -> tuple[Side, Side, list[Notice]]:
    runs = list(map(on_rows, (baseline, candidate), pairing.rows or (None, None)))
    separate = _separate_samplings(runs, paired=pairing.is_paired)
    samplings, notices = _joined_samplings(separate, runs, paired=pairing.is_paired)
    old, new = (
        replace(_side(*recorded, sampling), brought_groups=brought.groups is not None)
        for recorded, sampling, brought in zip(runs, samplings, separate, strict=True)
    )
    return old, new, notices


def on_rows(recorded: Recorded, rows: Rows | None) -> Recorded:
    run, samples = recorded
    if rows is None or np.array_equal(rows, np.arange(len(samples))):
        return recorded
    criteria = run.criteria
    if criteria.negative_hours:
        # With no length for each row, the negatives left out are taken to be of average length.
        negatives = samples.labels != samples.classes.index(criteria.positive)
        kept = int(negatives[rows].sum()) / max(1, int(negatives.sum()))
        run = replace(run, criteria=replace(criteria, negative_hours=criteria.negative_hours * kept or None))
    return run, samples.take(rows)


def _side(run: Run, samples: Samples, sampling: Sampling) -> Side:
    task, evidence = task_of(run), decide(run, samples, sampling)
    card = task.scorecard(evidence)
    return Side(run, card, list(cautions(run, samples, card)), task.curve(evidence), (samples, evidence))


def sampling_where_possible(run: Run, samples: Samples) -> Sampling:
    """The run's sampling, less any groups or weights that an option named and only the other run has."""
    from reporter.measure import sampling_columns as columns

    has_groups, has_weights = (
        columns.has_columns(run, samples, names) for names in (run.criteria.groups, _weight_columns(run))
    )
    sampling = columns.weights_of(run, samples) if has_weights else Sampling()
    return replace(sampling, groups=columns.groups_of(run, samples) if has_groups else None)


def common_sampling(runs: Sequence[Recorded], *, paired: bool) -> tuple[list[Sampling], list[Notice]]:
    """A sampling for each run: the groups of the last run that has any, and likewise the weights.

    Paired runs share them. Others take them from their own columns of the same names, where they have those.
    """
    return _joined_samplings(_separate_samplings(runs, paired=paired), runs, paired=paired)


def _separate_samplings(runs: Sequence[Recorded], *, paired: bool) -> list[Sampling]:
    from reporter.measure import sampling_columns as columns

    def each(
        read: Callable[[Run, Samples], Sampling], names: Callable[[Run], tuple[str, ...]]
    ) -> list[Sampling]:
        """One run with the column is enough for paired runs, as when an option names it for both."""
        able = [columns.has_columns(run, samples, names(run)) for run, samples in runs]
        excused = paired and any(has and names(run) for has, (run, _) in zip(able, runs, strict=True))
        return [
            read(*recorded) if has or not excused else Sampling()
            for has, recorded in zip(able, runs, strict=True)
        ]

    if not paired:
        runs = [(_with_columns_of_others(run, samples, runs), samples) for run, samples in runs]
    grouped = each(
        lambda *recorded: Sampling(groups=columns.groups_of(*recorded)), lambda run: run.criteria.groups
    )
    weighted = each(columns.weights_of, _weight_columns)
    return [replace(weights, groups=groups.groups) for weights, groups in zip(weighted, grouped, strict=True)]


def _joined_samplings(
    separate: list[Sampling], runs: Sequence[Recorded], *, paired: bool
) -> tuple[list[Sampling], list[Notice]]:
    if not paired:
        return separate, list(_about_unpaired(separate))
    groups = next((each.groups for each in reversed(separate) if each.groups), None)
    weights = next((each for each in reversed(separate) if each.weight_column), Sampling())
    shared = replace(weights, groups=groups)
    return [shared] * len(runs), list(_about_shared(shared, separate, runs))


def _weight_columns(run: Run) -> tuple[str, ...]:
    return () if run.criteria.weight is None else (run.criteria.weight,)


def _with_columns_of_others(run: Run, samples: Samples, runs: Sequence[Recorded]) -> Run:
    from reporter.measure.sampling_columns import has_columns

    criteria = run.criteria
    for other, _ in runs:
        theirs = other.criteria
        if theirs.groups and has_columns(run, samples, theirs.groups):
            criteria = replace(criteria, groups=theirs.groups, group_pattern=theirs.group_pattern)
        if theirs.weight and has_columns(run, samples, _weight_columns(other)):
            criteria = replace(criteria, weight=theirs.weight)
    return replace(run, criteria=criteria)


def _about_unpaired(separate: Sequence[Sampling]) -> Iterator[Notice]:
    if len({(each.groups is None, each.weight_column is None) for each in separate}) > 1:
        yield Notice("sampling_in_one_run")


def _about_shared(
    shared: Sampling, separate: Sequence[Sampling], runs: Sequence[Recorded]
) -> Iterator[Notice]:
    names = [run.name for run, _ in runs]
    if shared.groups and not all(shared.groups.matches(each.groups) for each in separate):
        giver = next(name for name, each in zip(names, separate, strict=True) if each.groups is shared.groups)
        yield Notice("groups_differ", {"run": giver, "columns": ", ".join(shared.groups.columns)})
    if shared.weight_column and not all(shared.weighs_as(each) for each in separate):
        giver = next(
            name for name, each in zip(names[::-1], separate[::-1], strict=True) if each.weight_column
        )
        yield Notice("weights_differ", {"run": giver, "column": shared.weight_column})
