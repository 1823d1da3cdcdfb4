"""One run."""

from collections.abc import Sequence
from dataclasses import asdict

from reporter.analysis.evaluation import Evaluation
from reporter.analysis.search.error_sources import ErrorSource
from reporter.analysis.search.spots import WeakSpot
from reporter.model.run import Delivery, Run
from reporter.render.documents.parts import (
    Document,
    about_run,
    amendments_of,
    examples_of,
    metrics_of,
    place_of,
    prices_of,
    rule_of,
    sampling_of,
    time_of,
    values_of,
)


def of_run(evaluation: Evaluation) -> Document:
    run, card = evaluation.run, evaluation.card
    confusion: dict[str, dict[str, float]] = {}
    for (true, predicted), count in card.confusion.cells().items():
        confusion.setdefault(true, {})[predicted] = count
    return {
        "run": about_run(run),
        "task": evaluation.task,
        "samples": card.samples,
        "sampling": sampling_of(card.sampling),
        "skipped": run.source.skipped,
        "ignored": run.source.ignored,
        "test_set": None if run.is_reported else run.test_set,
        "source": _source(run),
        "classes": list(card.per_class),
        "positive": run.criteria.positive,
        "threshold": card.threshold.value if card.threshold else None,
        "threshold_rule": str(card.threshold.rule) if card.threshold else None,
        "threshold_from": run.criteria.threshold_from,
        "lower_is_positive": run.criteria.lower_is_positive,
        "logits": run.criteria.logits,
        "unanswered_is_wrong": run.criteria.unanswered_is_wrong,
        "as_is": list(run.criteria.as_is),
        "p_target": run.criteria.p_target if "min_dcf" in card.metrics else None,
        **prices_of(run),
        "no_model": card.no_model and card.no_model._asdict(),
        "targets": list(map(rule_of, evaluation.targets)),
        "negative_hours": card.negative_hours,
        "stream": card.stream and asdict(card.stream),
        "false_wakes": [asdict(wake) for wake in evaluation.false_wakes],
        "counts": card.counts._asdict() if card.counts else None,
        "confusion": confusion,
        "metrics": metrics_of(evaluation.metrics),
        "values": values_of(run),
        "per_class": {
            name: {
                "support": result.counts.positives,
                "counts": result.counts._asdict(),
                "metrics": metrics_of(result.metrics),
                **({"threshold": result.threshold.value} if result.threshold else {}),
            }
            for name, result in card.per_class.items()
        },
        "slices": [
            {
                **place_of(part.where),
                "samples": part.samples,
                "counts": part.counts._asdict() if part.counts else None,
                "metrics": metrics_of(part.metrics),
                "borrows_class": part.borrows_class,
            }
            for part in evaluation.slices
        ],
        "weak_spots": evaluation.search and [_weak_spot(spot) for spot in evaluation.weak_spots],
        "error_sources": evaluation.search and list(map(_error_source, evaluation.error_sources)),
        "search": evaluation.search and asdict(evaluation.search),
        "worst_groups": [asdict(group) for group in evaluation.worst_groups],
        "operating_points": [
            {
                "rule": str(point.threshold.rule),
                "threshold": point.threshold.value,
                "enough_data": point.threshold.needed is None,
                "counts": point.counts._asdict(),
                "metrics": metrics_of(point.metrics),
            }
            for point in evaluation.details.operating_points
        ],
        "amendments": amendments_of(run),
        "deliveries": _deliveries(evaluation.deliveries),
    }


def _weak_spot(spot: WeakSpot) -> Document:
    fields = ("metric", "samples", "errors", "share", "value", "rest", "comparable", "p")
    return {
        **place_of(spot.where),
        **{name: getattr(spot, name) for name in fields},
        "examples": examples_of(spot.examples),
    }


def _error_source(source: ErrorSource) -> Document:
    fields = ("metric", "errors", "share", "samples", "sample_share")
    return {**place_of(source.where), **{name: getattr(source, name) for name in fields}}


def _source(run: Run) -> Document:
    return {
        "name": run.source.name,
        "format": run.source.format,
        "sha256": run.source.sha256,
        "columns": {role: list(names) for role, names in run.source.columns.items()},
    }


def _deliveries(deliveries: Sequence[Delivery]) -> list[Document]:
    return [asdict(sent) | {"sent_at": time_of(sent.sent_at)} for sent in deliveries]
