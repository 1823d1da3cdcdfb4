"""The first few candidates side by side: their curves, classes and slices."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from statistics import fmean

from reporter.analysis.ranking.aligned import AlignedTestSet
from reporter.analysis.ranking.bases import MetricsByEntry
from reporter.analysis.ranking.result import Closeup
from reporter.measure.curves import Curve
from reporter.measure.evidence import Evidence
from reporter.measure.metrics.base import UndefinedError
from reporter.measure.slices import Slicing, column_names, match_column, slice_together
from reporter.measure.tasks import task_of
from reporter.model.estimate import Where
from reporter.model.run import Run

Places = dict[tuple[Where, str], float]


def closeup(
    name: str,
    aligned_sets: Sequence[AlignedTestSet],
    finalists: Sequence[str],
    key: str,
    figures: MetricsByEntry,
) -> Closeup:
    slicings = _slicings(aligned_sets)
    curves: dict[str, Curve] = {}
    places: dict[tuple[Where, str], dict[str, list[float]]] = {}
    for finalist in (each for each in finalists if all(each in aligned.entries for aligned in aligned_sets)):
        for aligned in aligned_sets:
            entries = sorted(
                aligned.entries[finalist], key=lambda entry: figures[entry].metrics[key].value or 0
            )
            for entry in entries:
                evidence = aligned.evidence(aligned.read(entry))
                # The first fold stands for the others, so that all curves are of the same samples.
                is_drawn = aligned is aligned_sets[0] and entry is entries[len(entries) // 2]
                if is_drawn and (curve := task_of(entry.run).curve(evidence)):
                    curves[finalist] = curve
                for place, value in _places(entry.run, evidence, slicings.get(aligned, ())).items():
                    places.setdefault(place, {}).setdefault(finalist, []).append(value)
    means = {place: {each: fmean(values) for each, values in own.items()} for place, own in places.items()}
    return Closeup(name, curves, means)


def _slicings(aligned_sets: Sequence[AlignedTestSet]) -> Mapping[AlignedTestSet, list[Slicing]]:
    """By each column that a run is sliced by, with the same ranges in every fold."""
    criteria = [entry.run.criteria for aligned in aligned_sets for entry in aligned.all_entries]
    slicings: dict[AlignedTestSet, list[Slicing]] = {
        aligned: [] for aligned in aligned_sets if aligned.is_paired
    }
    for column in dict.fromkeys(name for own in criteria for name in own.slices):
        known = {aligned: match_column(column, column_names(*aligned.common)) for aligned in slicings}
        if sources := {aligned: (aligned.common[1], own) for aligned, own in known.items() if own}:
            found = slice_together(
                column, list(sources.values()), fold=any(own.fold_labels for own in criteria)
            )
            for aligned, slicing in zip(sources, found, strict=True):
                slicings[aligned].append(slicing)
    return slicings


def _places(run: Run, evidence: Evidence, slicings: Sequence[Slicing]) -> Places:
    task = task_of(run)
    settling = task.settling_metric(run.criteria)
    places: Places = {}
    for name, result in task.scorecard(evidence).per_class.items():
        if result.counts.positives:
            places |= {
                (Where(name), key): own.value for key, own in result.metrics.items() if own.value is not None
            }
    for slicing in slicings:
        for where, rows in slicing.parts():
            part = evidence.take(rows)
            for key in (settling.key,) if settling else task.slice_rates:
                with suppress(UndefinedError):
                    places[where, key] = task.metrics[key].value(part)
    return places
