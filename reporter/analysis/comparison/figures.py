"""A comparison in which a run has only figures. With no samples there is no test, and so no verdict."""

from collections.abc import Sequence

from reporter.analysis.comparison.compare import Comparison, about_each, about_names
from reporter.analysis.comparison.deltas import Delta, plain_deltas
from reporter.analysis.comparison.pairing import Pairing
from reporter.analysis.comparison.sides import Side
from reporter.analysis.evaluation import evaluate_run
from reporter.measure.tasks import METRICS, metric_named, task_of
from reporter.model.run import Run
from reporter.model.samples import Samples

# What leads among reported figures that lack their task's usual metric.
_TELLING = ("f1", "macro_f1", "weighted_f1", "eer", "auc", "accuracy")


def leading_key(usual: str, reported: Sequence[str]) -> str:
    return next((key for key in (usual, *_TELLING) if key in reported), reported[0])


def compare_figures(
    baseline: tuple[Run, Samples | None], candidate: tuple[Run, Samples | None], metric: str | None
) -> Comparison:
    evaluations = (evaluate_run(*recorded) for recorded in (baseline, candidate))
    old, new = (Side(each.run, each.card, each.notices) for each in evaluations)
    runs = old.run, new.run
    # A measured metric that the other run does not report is no part of the comparison.
    deltas = plain_deltas([name for run in runs[::-1] for name in run.values], runs, old.metrics, new.metrics)
    if metric is None:
        measured = old if new.run.is_reported else new
        threshold = measured.card.threshold
        usual = task_of(measured.run).primary([threshold.rule if threshold else None])
        shared = [key for key, delta in deltas.items() if delta.delta is not None]
        # A latency that both have must not stand in for a measure of quality that the candidate lacks.
        expected = list(old.run.values) if old.run.is_reported else [usual]
        of_quality = ([key for key in keys if key in METRICS] for keys in (shared, expected))
        primary = leading_key(usual, next(filter(None, of_quality), shared or list(deltas)))
    else:
        primary = metric_named(metric, runs).key
    deltas = plain_deltas([primary], runs, old.metrics, new.metrics) | deltas
    notices = [*about_names(*runs), *about_each(old, new)]
    if any(notice.code == "datasets_differ" for notice in notices):
        # A validation figure less a test figure means nothing. A latency is still a latency.
        deltas |= {
            key: Delta(each.baseline, each.candidate) for key, each in deltas.items() if key in METRICS
        }
    pairing = Pairing("none", 0, old.run.sample_count, new.run.sample_count)
    return Comparison(old, new, pairing, primary, deltas, [], notices)
