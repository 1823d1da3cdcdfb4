"""The folds of a cross-validation as one test set. Each fold is too small to show a weak place alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from reporter.analysis.comparison.changes import Change, judged
from reporter.analysis.comparison.pairing import Pairing
from reporter.analysis.comparison.priced import settled
from reporter.analysis.comparison.sides import Recorded, Side, measure_sides
from reporter.analysis.judgement.alike import stated_definitions
from reporter.analysis.search.regressions import FoundRegression, find_regressions
from reporter.measure.tasks import METRICS, task_of
from reporter.model.criteria import Criteria
from reporter.model.labels import natural_key
from reporter.model.samples import Answers, Samples
from reporter.stats.differences import SIGNIFICANCE, holm, normal_p
from reporter.stats.intervals import Z


def pooled_changes(places: Sequence[Sequence[Change]]) -> Iterator[Change]:
    """Each place's change over all folds, from its change in every fold that has it."""
    pooled = [_pooled(changes, len(places)) for changes in places]
    corrected = iter(holm([change.p for change in pooled if change.p is not None]))
    for change in pooled:
        change = change if change.p is None else judged(change, next(corrected))
        yield replace(change, unconfirmed=change.unconfirmed and change.verdict != "worse")


def _pooled(changes: Sequence[Change], family: int) -> Change:
    """One place's change over the folds that allow a test, or over all if none does."""
    tested = [change for change in changes if change.p is not None]
    counted = tested or changes
    sizes = [change.samples for change in counted]
    old, new = fmean((c.baseline for c in counted), sizes), fmean((c.candidate for c in counted), sizes)
    unconfirmed = _look_worse([change for change in changes if change.p is None], family)
    pooled = Change(changes[0].metric, changes[0].where, sum(sizes), old, new, unconfirmed=unconfirmed)
    if not tested:
        return pooled
    error = sum((c.samples * ((c.high or 0) - (c.low or 0)) / (2 * Z)) ** 2 for c in tested) ** 0.5 / sum(
        sizes
    )
    return replace(
        pooled, low=new - old - Z * error, high=new - old + Z * error, p=normal_p(new - old, error**2)
    )


def _look_worse(untested: Sequence[Change], family: int) -> bool:
    """Whether these folds would show a regression were their samples independent, by Stouffer's sum."""
    from scipy.special import ndtri

    loss = sum(
        ndtri(max(c.p_by_rows, 1e-300) / 2) * np.sign(METRICS[c.metric].gain(c.delta)) for c in untested
    )
    is_plain = loss > 0 and normal_p(loss, len(untested)) * family < SIGNIFICANCE
    return bool(is_plain) or any(change.unconfirmed for change in untested)


def as_decided(side: Side) -> Recorded:
    """The run with decisions in place of scores, as each fold's model has another scale and threshold."""
    evidence, recorded = side.evidence, side.run.criteria
    flags = map(evidence.of_class, evidence.classes)
    if recorded.multi_label:
        labels, predictions = (np.column_stack(each) for each in zip(*flags, strict=True))
    else:
        labels, predictions = np.zeros((2, len(evidence)), np.int32)
        for code, (has, given) in enumerate(flags):
            labels[has], predictions[given] = code, code
    kept = ("positive", "groups", "group_pattern", "no_group", "weight", "fold_labels", "multi_label")
    # The firings are decided too, so a stream needs no window.
    definitions: dict[str, Any] = stated_definitions([side.run]) | {"refractory": None}
    criteria = Criteria(**{name: getattr(recorded, name) for name in kept})
    run = replace(side.run, criteria=replace(criteria, **definitions))
    samples = replace(side.samples, scores=None, probabilities=None, frames=None)
    return run, replace(samples, classes=evidence.classes, labels=labels, predictions=predictions)


def search_folds(folds: Sequence[tuple[Recorded, Recorded]]) -> list[FoundRegression]:
    """Searches all folds together. Each has the baseline and the candidate `as_decided`, row for row."""
    before, after = (_joined([samples for _, samples in side]) for side in zip(*folds, strict=True))
    if after.ids is not None:  # repeated splits hold a sample several times, and it counts once
        _, first = np.unique(after.ids.to_numpy(), return_index=True)
        before, after = before.take(first), after.take(first)
    (baseline, _), (candidate, _) = folds[-1]
    old, new, _ = measure_sides((baseline, before), (candidate, after), Pairing("row", len(after)))
    found, settling = (
        find_regressions(old, new, ())[0],
        task_of(candidate).settling_metric(candidate.criteria),
    )
    return list(settled(found, settling, old, new)) if settling else found


def _joined(folds: Sequence[Samples]) -> Samples:
    import pyarrow as pa

    classes = tuple(sorted({name for fold in folds for name in fold.classes}, key=natural_key))
    code_of = {name: code for code, name in enumerate(classes)}

    def recoded(fold: Samples, answers: Answers | None) -> Answers:
        assert answers is not None
        codes = np.array([code_of[name] for name in fold.classes], np.int32)
        if answers.ndim == 1:
            return np.asarray(codes[answers])
        widened = np.zeros((len(fold), len(classes)), bool)
        widened[:, codes] = answers
        return widened

    def texts(parts: Sequence[pa.ChunkedArray | None]) -> pa.ChunkedArray | None:
        whole = [part.cast(pa.string()) for part in parts if part is not None]
        chunks = [chunk for part in whole for chunk in part.chunks]
        return pa.chunked_array(chunks, pa.string()) if len(whole) == len(parts) else None

    columns = {name: texts([fold.columns.get(name) for fold in folds]) for name in folds[-1].columns}
    durations = [fold.durations for fold in folds if fold.durations is not None]
    return Samples(
        classes,
        np.concatenate([recoded(fold, fold.labels) for fold in folds]),
        np.concatenate([recoded(fold, fold.predictions) for fold in folds]),
        ids=texts([fold.ids for fold in folds]),
        durations=np.concatenate(durations) if len(durations) == len(folds) else None,
        columns={name: column for name, column in columns.items() if column is not None},
        let_in=folds[-1].let_in,
        id_columns=folds[-1].id_columns,
    )
