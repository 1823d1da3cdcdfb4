"""Multi-label runs: each sample has any number of labels, and each label is decided by itself."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporter.errors import InputError, quoted_list
from reporter.measure.curves import thinned_points
from reporter.measure.evidence import Pair
from reporter.measure.forecasts import within_unit
from reporter.measure.label_thresholds import LabelScores
from reporter.measure.metrics import counts
from reporter.measure.metrics.base import applicable
from reporter.measure.metrics.labelwise import MICRO_F1, OF_DECISIONS, OF_SCORES
from reporter.measure.metrics.ranks import AUC
from reporter.measure.sampling import Sampling
from reporter.measure.scorecard import ClassResult, Details, Scorecard, SliceResult
from reporter.measure.tagging import MultilabelEvidence, on_common_labels
from reporter.measure.tasks.base import SearchedRate, Task, WatchedMetric, WatchedRate
from reporter.measure.thresholds import Threshold
from reporter.measure.unknown_labels import unknown_cells
from reporter.model.criteria import ThresholdRule
from reporter.model.estimate import Where
from reporter.model.labels import natural_key
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.model.samples import Rows, Samples

_LABEL_CURVES = 6
_LIKE_HARDNESS = 1.02
# Past this many labels, some score 0 only because they have a sample or two.
_FEW_LABELS = 20
# A fitted rule trades a label's two errors by itself. This is what it leaves to tell the runs apart.
_LEFT_FREE: dict[str, counts.CountMetric] = {"far": counts.RECALL, "frr": counts.FAR}


@dataclass(frozen=True, kw_only=True)
class LabelScorecard(Scorecard):
    rows: int
    exact_matches: int

    @property
    def samples(self) -> int:
        return self.rows

    @property
    def wrong(self) -> int:
        return self.rows - self.exact_matches

    def weakest_classes(self) -> list[str]:
        """The labels, weakest first.

        Among many labels, those that are most surely weak come first: by the top of F1's interval.
        """
        weakest = super().weakest_classes()
        if len(self.per_class) <= _FEW_LABELS:
            return weakest
        return sorted(weakest, key=lambda name: self.per_class[name].metrics["f1"].high or 1.0)


class Multilabel(Task[MultilabelEvidence]):
    name, wording = "multilabel", "multi-label"
    slice_rates = ("micro_f1",)

    def decide(self, run: Run, samples: Samples, sampling: Sampling) -> MultilabelEvidence:
        """Decides by the thresholds, else the predictions, even odds, or each label's best F1."""
        criteria, matrix = run.criteria, samples.probabilities
        if criteria.costs or criteria.prevalence is not None:
            raise InputError(
                f"{run.name} is a multi-label run, and --cost and --prevalence are for one answer a sample.",
                code="binary_only",
                option="--cost" if run.criteria.costs else "--prevalence",
            )
        sign, rule = -1 if criteria.lower_is_positive else 1, criteria.threshold
        is_tuned = bool(criteria.threshold_from and criteria.label_thresholds)
        evidence = MultilabelEvidence(
            classes=samples.classes,
            sampling=sampling,
            truth=samples.labels,
            given=samples.labels if samples.predictions is None else samples.predictions,
            sign=sign,
            unknown=unknown_cells(samples),
        )
        if matrix is None:
            if rule is not None or is_tuned:
                raise InputError(
                    f"{run.name} has predictions but no scores, so no threshold applies. "
                    "Leave the threshold out, or record the run with a score for each label.",
                    code="no_threshold",
                    option="--threshold",
                )
            return evidence
        even = 0.0 if criteria.logits else 0.5 if within_unit(matrix) else None
        signed = matrix if sign > 0 else -matrix
        scored = LabelScores(samples.labels, signed, sign, sampling, even, evidence.unknown)
        evidence = replace(evidence, scores=scored.scores)
        if is_tuned:
            thresholds, refits = scored.from_other_run(run, samples.classes), None
        elif rule is None and samples.predictions is not None:
            middle = scored.scores.mean() if even is None else sign * even
            return replace(evidence, cuts=np.full(len(samples.classes), middle))
        else:
            rule = rule or (ThresholdRule("f1") if even is None else ThresholdRule("fixed", even))
            thresholds, refits = scored.by_rule(rule, samples)
            shared = Threshold(rule, None, None, 0) if rule.is_fitted else thresholds[0]
            evidence = replace(evidence, threshold=shared)
        cuts = scored.cuts(thresholds)
        given = scored.scores >= cuts if refits is None else refits.decide(scored.scores)
        return replace(evidence, given=given, thresholds=thresholds, cuts=cuts, refits=refits)

    def thresholds_to_pass_on(self, evidence: MultilabelEvidence) -> dict[str, Any]:
        if not evidence.thresholds or (evidence.threshold and not evidence.is_fitted):
            return super().thresholds_to_pass_on(evidence)
        values = (threshold.value for threshold in evidence.thresholds)
        return {"label_thresholds": tuple(zip(evidence.classes, values, strict=True))}

    def primary(self, rules: Iterable[ThresholdRule | None]) -> str:
        return "macro_f1"

    def scorecard(self, evidence: MultilabelEvidence) -> Scorecard:
        per_label = {}
        for code, name in enumerate(evidence.classes):
            detector = evidence.decisions_on(code)
            ranks = {key: estimates[code] for key, estimates in evidence.ranks.estimates.items()}
            metrics = counts.estimates_of(detector.tally, counts.OF_A_CLASS) | ranks
            per_label[name] = ClassResult(detector.counts, metrics, detector.threshold, detector.tally.totals)
        return LabelScorecard(
            evidence.sampling,
            evidence.confusion,
            self.measure(evidence),
            per_label,
            threshold=evidence.threshold,
            rows=len(evidence),
            exact_matches=int(evidence.correct.sum()),
        )

    def measure_slice(self, evidence: MultilabelEvidence, where: Where, rows: Rows) -> SliceResult:
        part = evidence.take(rows)
        return SliceResult(where, len(rows), applicable({m.key: m.estimate(part) for m in OF_DECISIONS}))

    def details(self, evidence: MultilabelEvidence) -> Details:
        estimates = dict(zip(evidence.classes, evidence.ranks.estimates["average_precision"], strict=True))
        ranked = [name for name, estimate in estimates.items() if estimate.value is not None]
        end = "value" if len(estimates) <= _FEW_LABELS else "high"
        weakest = sorted(ranked, key=lambda name: getattr(estimates[name], end) or 1.0)[:_LABEL_CURVES]
        rocs = {name: evidence.detector(name).roc for name in weakest}
        return Details(
            class_curves={name: roc.take(thinned_points(roc)) for name, roc in rocs.items() if roc}
        )

    def watched_rates(self, evidence: MultilabelEvidence) -> list[WatchedRate]:
        """None: with many labels hardly any sample is wholly right, so a rate of rows would see nothing."""
        return []

    def searched_rates(self, evidence: MultilabelEvidence) -> list[SearchedRate]:
        """Wrong labels, among samples that have as many labels, and about as hard ones."""
        hardness = np.log(np.clip(evidence.expected_errors, 0.01, 1e6) / 0.01) / np.log(_LIKE_HARDNESS)
        strata = hardness.astype(np.int32) * 5 + np.minimum(evidence.truth.sum(axis=1), 4)
        every, sizes = np.ones(len(evidence), bool), np.full(len(evidence), float(len(evidence.classes)))
        return [SearchedRate("hamming_loss", every, evidence.errors, strata, sizes)]

    def watched_metrics(
        self, pair: Pair[MultilabelEvidence], slices: Iterable[tuple[Where, Rows, Rows]]
    ) -> Iterator[WatchedMetric]:
        is_fitted = any(run.is_fitted for run in pair)
        shared = pair.new.rule.kind if pair.new.rule and pair.shares_a_fitted_rule else ""
        names = sorted({*pair.old.classes, *pair.new.classes}, key=natural_key)
        occurring = set.intersection(*({*compress(run.classes, run.class_totals.present)} for run in pair))
        watched: list[tuple[counts.CountMetric, str]] = [*product((counts.RECALL, counts.FAR), names)]
        if is_fitted:
            watched = [(_LEFT_FREE.get(shared, counts.F1_SCORE), name) for name in names if name in occurring]
            watched += [(counts.FAR, name) for name in names if name not in occurring]
        for metric, name in watched:
            old, new = (run.detector(name, ranked=is_fitted) for run in pair)
            both = Pair(old, new, pair.paired)
            # A rare label's threshold is mostly luck, but its ranking can still be tested.
            is_rare = both.is_too_small_for_budget and name in occurring
            samples = int(getattr(new.counts, "positives" if is_rare else metric.concerns[0]))
            yield WatchedMetric(AUC if is_rare else metric, Where(class_name=name), both, samples)
        for where, before, after in slices:
            part = Pair(pair.old.take(before), pair.new.take(after), pair.paired)
            yield WatchedMetric(MICRO_F1, where, part, len(after))

    def common_labels(self, run: Run, runs_samples: Sequence[Samples]) -> list[NDArray[Any]]:
        return on_common_labels([(samples.classes, samples.labels) for samples in runs_samples])

    def cautions(self, run: Run, card: Scorecard) -> Iterator[Notice]:
        labels, auc = card.per_class, card.metrics["macro_auc"]
        if (
            auc.value is not None
            and auc.value < 0.6
            and (card.metrics["macro_f1"].value or 0) > 0.6
            and not card.threshold
        ):
            yield Notice("scores_disagree", {"auc": auc.value})
        elif auc.value is not None and (auc.value < 0.4 or (auc.high is not None and auc.high < 0.5)):
            yield Notice("low_auc", {"auc": auc.value})
        if unseen := [name for name, result in labels.items() if not result.counts.positives]:
            yield Notice("labels_without_samples", _named(unseen))
        if card.threshold is None:
            return
        rule = card.threshold.rule
        if rule.is_fitted:
            yield from _about_fitted_thresholds(run, rule, labels)
        elif sum(result.counts.tp + result.counts.fp for result in labels.values()) in (
            0,
            len(labels) * card.samples,
        ):
            yield Notice("threshold_outside", {"threshold": rule.value})

    def cautions_about_pair(self, old: Scorecard, new: Scorecard) -> Iterator[Notice]:
        if in_one := {*old.weakest_classes()} ^ {*new.weakest_classes()}:
            yield Notice("classes_differ", {"names": quoted_list(sorted(in_one))})


def _named(labels: Sequence[str]) -> dict[str, str | int | float]:
    return {"names": quoted_list(labels, 5), "count": len(labels)}


def _about_fitted_thresholds(
    run: Run, rule: ThresholdRule, labels: dict[str, ClassResult]
) -> Iterator[Notice]:
    if run.criteria.threshold is None:
        yield Notice("label_scores_unbounded")
    if rule.kind in ("far", "frr") and rule.value == 1:
        yield Notice("budget_unlimited", {"rule": str(rule)})
    yield Notice("threshold_fitted", {"rule": str(rule)})
    thresholds = {name: each.threshold for name, each in labels.items() if each.threshold}
    if unfitted := [name for name, each in thresholds.items() if not each.rule.is_fitted]:
        yield Notice("labels_unfitted", _named(unfitted) | {"rule": str(rule)})
    if small := [name for name, each in thresholds.items() if each.needed]:
        yield Notice("labels_too_small", _named(small) | {"rule": str(rule)})


MULTILABEL = Multilabel(*OF_DECISIONS, *OF_SCORES)
