"""The first few candidates side by side: their curves, classes and slices."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import fmean

import numpy as np

from reporter.analysis.ranking.aligned import AlignedTestSet
from reporter.analysis.ranking.bases import MetricsByEntry
from reporter.analysis.ranking.result import Closeup
from reporter.measure.confusion import Confusion
from reporter.measure.curves import Curve, thinned_points
from reporter.measure.detection import BinaryEvidence
from reporter.measure.evidence import Evidence
from reporter.measure.metrics.base import UndefinedError
from reporter.measure.slices import Slicing, column_names, match_column, slice_together
from reporter.measure.tasks import task_of
from reporter.model.answers import NO_ANSWER_NAME
from reporter.model.estimate import Where
from reporter.model.labels import natural_key, negative_name
from reporter.model.run import Run
from reporter.stats.roc import Roc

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
    confusions: dict[str, Confusion] = {}
    places: dict[tuple[Where, str], dict[str, list[float]]] = {}
    run = aligned_sets[0].latest.run
    has_folds = len(aligned_sets) > 1
    # A stream's curve counts firings, which its scores do not give. Its first fold stands for the others.
    is_pooled = has_folds and task_of(run).name == "binary" and run.criteria.refractory is None
    for finalist in (each for each in finalists if all(each in aligned.entries for aligned in aligned_sets)):
        middles = []
        for aligned in aligned_sets:
            entries = sorted(
                aligned.entries[finalist], key=lambda entry: figures[entry].metrics[key].value or 0
            )
            for entry in entries:
                evidence = aligned.evidence(aligned.read(entry))
                if entry is entries[len(entries) // 2]:
                    middles.append(evidence)
                for place, value in _places(entry.run, evidence, slicings.get(aligned, ())).items():
                    places.setdefault(place, {}).setdefault(finalist, []).append(value)
        if curve := _pooled_curve(middles) if is_pooled else task_of(run).curve(middles[0]):
            curves[finalist] = curve
        if has_folds and not run.criteria.multi_label:
            confusions[finalist] = _summed(
                [evidence.confusion for evidence in middles], run.criteria.positive
            )
    means = {
        place: {each: fmean(values) for each, values in by_finalist.items()}
        for place, by_finalist in places.items()
    }
    return Closeup(name, curves, means, confusions, is_pooled)


def _pooled_curve(folds: Sequence[Evidence]) -> Curve | None:
    """The curve of every fold's scores together, as one threshold would have to serve them all."""
    scored = [fold for fold in folds if isinstance(fold, BinaryEvidence) and fold.scores is not None]
    if len(scored) < len(folds):
        return None
    weights = [fold.sampling.weights for fold in scored]
    roc = Roc.of(
        np.concatenate([fold.truth for fold in scored]),
        np.concatenate([fold.scores for fold in scored if fold.scores is not None]),
        None
        if all(each is None for each in weights)
        else np.concatenate(
            [np.ones(len(f)) if w is None else w for f, w in zip(scored, weights, strict=True)]
        ),
    )
    hours = [fold.weighted_hours or 0 for fold in scored]
    if not (roc.positives and roc.negatives):
        return None
    return Curve(roc.take(thinned_points(roc)), (), None, sum(hours) if all(hours) else None)


def _summed(folds: Sequence[Confusion], positive: str | None) -> Confusion:
    """The folds' confusions added up, in rows.

    A fold may lack a class, and a binary one then has another name for its negatives.
    """
    if positive is None:
        names = {name for fold in folds for name in fold.classes}
        classes = tuple(sorted(names, key=lambda name: (name == NO_ANSWER_NAME, natural_key(name))))
    else:
        is_alike = len({fold.classes for fold in folds}) == 1
        classes = folds[0].classes if is_alike else (negative_name(positive), positive)
        folds = [replace(fold, classes=classes) for fold in folds]
    code_of, cells = {name: code for code, name in enumerate(classes)}, Counter[tuple[str, str]]()
    for fold in folds:
        cells.update(fold.cells())
    true, predicted = np.array([[code_of[name] for name in cell] for cell in cells]).T
    return Confusion(classes, true, predicted, np.array(list(cells.values())))


def _slicings(aligned_sets: Sequence[AlignedTestSet]) -> Mapping[AlignedTestSet, list[Slicing]]:
    """Each fold's slicing by each column that a run is sliced by, with the same ranges in all."""
    criteria = [entry.run.criteria for aligned in aligned_sets for entry in aligned.all_entries]
    slicings: dict[AlignedTestSet, list[Slicing]] = {
        aligned: [] for aligned in aligned_sets if aligned.is_paired
    }
    for column in dict.fromkeys(name for each in criteria for name in each.slices):
        known = {aligned: match_column(column, column_names(*aligned.common)) for aligned in slicings}
        if sources := {aligned: (aligned.common[1], each) for aligned, each in known.items() if each}:
            found = slice_together(
                column, list(sources.values()), fold=any(each.joins_spellings for each in criteria)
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
                (Where(name), key): estimate.value
                for key, estimate in result.metrics.items()
                if estimate.value is not None
            }
    for slicing in slicings:
        for where, rows in slicing.parts():
            part = evidence.take(rows)
            for key in (settling.key,) if settling else task.slice_rates:
                with suppress(UndefinedError):
                    places[where, key] = task.metrics[key].value(part)
    return places
