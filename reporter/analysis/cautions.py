"""What a reader should know before trusting one run's figures."""

from collections.abc import Iterator

from reporter.analysis.scorecard import Scorecard
from reporter.errors import quoted_list
from reporter.model.notice import Notice
from reporter.model.run import Run


def cautions(run: Run, card: Scorecard) -> list[Notice]:
    skipped = [Notice("skipped_rows", {"count": run.source.skipped})] if run.source.skipped else []
    return [*skipped, *run.source.notices, *_about_threshold(card), *_about_results(card)]


def _about_threshold(card: Scorecard) -> Iterator[Notice]:
    threshold = card.threshold
    if threshold is None or not threshold.rule.is_fitted:
        return
    rule = str(threshold.rule)
    yield Notice("threshold_fitted" if threshold.value is not None else "budget_unmet", {"rule": rule})
    if threshold.needed is not None and card.counts is not None:
        code, have = {
            "far": ("too_few_negatives", card.counts.negatives),
            "frr": ("too_few_positives", card.counts.positives),
            "fa_per_hour": ("too_few_hours", card.negative_hours or 0.0),
        }[threshold.rule.kind]
        yield Notice(code, {"rule": rule, "have": have, "needed": threshold.needed})


def _about_results(card: Scorecard) -> Iterator[Notice]:
    table = card.confusion
    auc = card.metrics["auc" if card.counts else "macro_auc"]
    if auc.value is not None and (auc.value < 0.4 or (auc.high is not None and auc.high < 0.5)):
        yield Notice("low_auc", {"auc": auc.value})
    commonest = int(table.support.argmax())
    if table.support[commonest] == table.total:
        yield Notice("one_class_only", {"name": table.classes[commonest]})
    elif table.correct <= table.support[commonest] and table.support[commonest] >= 0.8 * table.total:
        share = float(table.support[commonest] / table.total)
        yield Notice("accuracy_misleads", {"name": table.classes[commonest], "share": share})
    unseen = [
        name for name, result in card.per_class.items() if result.counts.fp and not result.counts.positives
    ]
    if unseen and card.counts is None:
        yield Notice("class_only_predicted", {"names": quoted_list(unseen), "count": len(unseen)})
