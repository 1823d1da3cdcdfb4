"""Binary runs: one class is positive, and every other is negative."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporter.errors import InputError
from reporter.measure.curves import Curve, curve_of, histogram_of
from reporter.measure.detection import BinaryEvidence, hours_of_negatives
from reporter.measure.forecasts import within_unit
from reporter.measure.logits import class_log_odds
from reporter.measure.metrics import counts, ranks
from reporter.measure.metrics.base import applicable
from reporter.measure.metrics.cost import COST, no_binary_model, pricing_of
from reporter.measure.metrics.counts import EVERY, NEGATIVES, TN, TP, Formula, PerHour, Share
from reporter.measure.metrics.means import OF_PROBABILITIES, UNANSWERED
from reporter.measure.operating_points import operating_points
from reporter.measure.sampling import Sampling
from reporter.measure.scorecard import ClassResult, Details, Scorecard, SliceResult, in_natural_order
from reporter.measure.tasks.base import (
    SearchedRate,
    Task,
    WatchedRate,
    cautions_about_results,
    highest_class,
    watched_unanswered,
)
from reporter.measure.thresholds import Threshold, find_threshold, with_fewer_digits
from reporter.measure.unanswered import unanswered_rows
from reporter.model.criteria import ThresholdRule
from reporter.model.estimate import Where
from reporter.model.labels import negative_name
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.model.samples import Flags, Floats, Rows, Samples
from reporter.stats.roc import Roc

# A rule that holds one error rate steady leaves the other to tell the runs apart.
_LEFT_FREE = {"eer": "eer", "far": "frr", "fa_per_hour": "frr", "frr": "far", "precision": "recall"}
_LIKE_LENGTHS = 1.1

ACCURACY = Share("accuracy", (TP, TN), EVERY, "no_samples")
PER_HOUR = PerHour(
    "fa_per_hour", higher_is_better=False, unit="number", bounds=(0.0, math.inf), concerns=("negatives",)
)
HTER = Formula("hter", lambda tp, fp, fn, tn: (fn / (tp + fn) + fp / (fp + tn)) / 2, higher_is_better=False)
LONG_SECONDS = 60


class Binary(Task[BinaryEvidence]):
    name = wording = "binary"
    slice_rates: tuple[str, ...] = ("frr", "far")
    per_hour: PerHour = PER_HOUR

    def decide(self, run: Run, samples: Samples, sampling: Sampling) -> BinaryEvidence:
        """Decides by the threshold, else the predictions, the highest probability, even odds, or eer."""
        criteria = run.criteria
        assert criteria.positive is not None
        code = samples.classes.index(criteria.positive)
        others = [name for name in samples.classes if name != criteria.positive]
        sign = -1 if criteria.lower_is_positive else 1
        truth = samples.labels == code
        scores, are_logits = _scores(run, samples, code, sign)
        in_unit_range = (
            scores is not None and not (are_logits or run.source.is_score_list) and within_unit(sign * scores)
        )
        roc = None if scores is None else Roc.of(truth, scores, sampling.weights)
        hours = criteria.negative_hours or hours_of_negatives(truth, samples.durations)
        weighted_hours = hours_of_negatives(truth, samples.durations, sampling.weights)
        if criteria.negative_hours:  # with no length for each row, all are taken to be equally long
            weighted_hours = criteria.negative_hours * (
                sampling.total(~truth) / max(1, int((~truth).sum())) or 1
            )

        rule, threshold, unanswered = criteria.threshold, None, None
        if rule is None and samples.predictions is None and samples.probabilities is None:
            rule = ThresholdRule("fixed", 0.5) if in_unit_range else ThresholdRule("eer")
            rule = ThresholdRule("fixed", 0.0) if are_logits else rule
        if rule is None:
            accepted = highest_class(samples, sign) == code
            unanswered = unanswered_rows(run, samples)
            if unanswered is not None and criteria.unanswered_is_wrong:
                accepted = np.where(unanswered, ~truth, accepted)
        elif scores is None or roc is None:
            raise InputError(
                f"{run.name} has predictions but no scores, so no threshold applies. "
                "Leave --threshold out, or record the run with --score COLUMN.",
                code="no_threshold",
                option="--threshold",
            )
        else:
            threshold = find_threshold(rule, roc, sign, weighted_hours, pricing_of(criteria))
            if criteria.threshold_from:
                threshold = with_fewer_digits(threshold, roc, sign)
            accepted = scores >= roc.thresholds[threshold.point]
        return BinaryEvidence(
            classes=(others[0] if len(others) == 1 else negative_name(criteria.positive), criteria.positive),
            sampling=sampling,
            truth=truth,
            accepted=accepted,
            scores=scores,
            roc=roc,
            threshold=threshold,
            sign=sign,
            are_probabilities=in_unit_range and sign > 0,
            are_logits=are_logits and criteria.logits,
            unanswered=unanswered,
            durations=samples.durations,
            negative_hours=hours,
            weighted_hours=weighted_hours,
            p_target=criteria.p_target,
            pricing=pricing_of(criteria),
        )

    def primary(self, rules: Iterable[ThresholdRule | None]) -> str:
        kinds = {None if rule is None else rule.kind for rule in rules}
        return _LEFT_FREE.get(kinds.pop() or "", "f1") if len(kinds) == 1 else "f1"

    def scorecard(self, evidence: BinaryEvidence) -> Scorecard:
        metrics, tally = self.measure(evidence), evidence.tally
        per_class = {
            name: ClassResult(
                class_tally.counts,
                counts.estimates_of(class_tally, counts.OF_A_CLASS) | {"auc": metrics["auc"]},
            )
            for name, class_tally in zip(evidence.classes, (tally.of_negative_class, tally), strict=True)
        }
        return Scorecard(
            evidence.sampling,
            evidence.confusion,
            metrics,
            in_natural_order(per_class),
            evidence.counts,
            evidence.threshold,
            evidence.negative_hours,
            tally,
            negative_seconds(evidence.truth, evidence.durations, evidence.negative_hours),
            no_model=no_binary_model(evidence),
        )

    def measure_slice(self, evidence: BinaryEvidence, where: Where, rows: Rows) -> SliceResult:
        """The figures of a slice.

        A slice of one class takes the other from the whole run, as in the usual table of EER by attack.
        """
        part = evidence.take(rows)
        metrics = applicable(self.measure(part))
        if (
            part.roc is None
            or 0 < part.counts.positives < len(part)
            or evidence.truth.all()
            or not evidence.truth.any()
        ):
            return SliceResult(where, len(rows), metrics, part.counts)
        joined = evidence.take(np.concatenate((rows, np.flatnonzero(evidence.truth != part.truth[0]))))
        metrics |= {metric.key: metric.estimate(joined) for metric in (ranks.EER, ranks.AUC)}
        return SliceResult(where, len(rows), metrics, part.counts, borrows_class=True)

    def curve(self, evidence: BinaryEvidence, marked: Sequence[Threshold] = ()) -> Curve | None:
        return curve_of(evidence, marked)

    def usual_rules(self, evidence: BinaryEvidence) -> list[ThresholdRule]:
        negatives = evidence.counts.negatives
        return [
            ThresholdRule("eer"),
            ThresholdRule("f1"),
            *(ThresholdRule("far", 1 / one_in) for one_in in (10, 100, 1000) if negatives >= one_in),
            *(ThresholdRule("fa_per_hour", budget) for budget in (1.0, 0.1) if evidence.weighted_hours),
        ]

    def details(self, evidence: BinaryEvidence) -> Details:
        metrics = ACCURACY, *counts.OF_A_CLASS, HTER, self.per_hour, COST
        cheapest = [ThresholdRule("cost")] if evidence.pricing.prices else []
        points = operating_points(evidence, [*cheapest, *self.usual_rules(evidence)], metrics)
        curve = self.curve(evidence, [point.threshold for point in points])
        details = Details(operating_points=points, curve=curve, histogram=histogram_of(evidence))
        if curve is None:
            return details
        last = self.per_hour if evidence.negative_hours else ACCURACY
        balance = COST if cheapest else counts.F1_SCORE
        shown = counts.RECALL, counts.FAR, counts.FRR, counts.PRECISION, balance, last
        return replace(details, metrics_along_curve=shown)

    def watched_rates(self, evidence: BinaryEvidence) -> list[WatchedRate]:
        wrong = ~evidence.correct
        return [
            WatchedRate("frr", evidence.truth, wrong, overall=True, in_slices=True, follows_threshold=True),
            WatchedRate("far", ~evidence.truth, wrong, overall=True, in_slices=True, follows_threshold=True),
            watched_unanswered(evidence),
        ]

    def searched_rates(self, evidence: BinaryEvidence) -> list[SearchedRate]:
        """Each error, and both together, which shows a place that is a little worse at each."""
        both = SearchedRate("accuracy", np.ones(len(evidence), bool), ~evidence.correct, evidence.truth * 1)
        return by_length([*super().searched_rates(evidence), both], evidence.truth, evidence.durations)

    def common_labels(self, run: Run, runs_samples: Sequence[Samples]) -> list[NDArray[Any]]:
        return [samples.labels == samples.classes.index(run.criteria.positive) for samples in runs_samples]

    def cautions(self, run: Run, card: Scorecard) -> Iterator[Notice]:
        if (share := card.metrics["unanswered"].value) and not run.criteria.unanswered_is_wrong:
            yield Notice("unanswered_as_negative", {"share": share})
        if card.stream is None and (card.negative_seconds or 0) > LONG_SECONDS:
            yield Notice("long_negatives", {"minutes": round((card.negative_seconds or 0) / 60, 1)})
        yield from _about_given_threshold(run, card)
        yield from _about_fitted_threshold(card)
        yield from cautions_about_results(card, card.metrics["auc"])


def by_length(
    rates: Sequence[SearchedRate], truth: Flags, lengths: Floats | Rows | None
) -> list[SearchedRate]:
    """The rates with the negatives in strata by their length.

    A longer negative has more chances to be accepted, so it is set only against those about as long.
    """
    strata = classes = truth.astype(np.int32)
    if lengths is not None:
        steps = np.log(np.clip(lengths, 1e-3, 1e9) * 1e3) / math.log(_LIKE_LENGTHS)
        strata = np.where(truth, 0, 1 + steps).astype(np.int32)
    return [replace(rate, strata=strata, strata_in_pairs=classes) for rate in rates]


def _scores(run: Run, samples: Samples, code: int, sign: int) -> tuple[Floats | None, bool]:
    """The positive class's scores times `sign`, and whether they are log-odds."""
    if samples.scores is not None:
        return samples.scores if sign > 0 else -samples.scores, run.criteria.logits
    if (log_odds := class_log_odds(run, samples, sign)) is not None:
        return np.ascontiguousarray(log_odds[:, code]), True
    return None if samples.probabilities is None else sign * samples.probabilities[:, code], False


def negative_seconds(truth: Flags, durations: Floats | None, hours: float | None) -> float | None:
    """The usual length of the row that a moment of negative audio is in."""
    if not hours or truth.all():
        return None
    seconds = None if durations is None else durations[~truth].astype(float)
    if seconds is None or not seconds.any():
        return 3600 * hours / int(np.count_nonzero(~truth))
    return float(np.average(seconds, weights=seconds))


def _about_given_threshold(run: Run, card: Scorecard) -> Iterator[Notice]:
    rule, counts = run.criteria.threshold, card.counts
    if rule is None or rule.is_fitted or counts is None or not (counts.positives and counts.negatives):
        return
    if counts.tp + counts.fp in (0, counts.total):
        yield Notice("threshold_outside", {"threshold": rule.value})


def _about_fitted_threshold(card: Scorecard) -> Iterator[Notice]:
    threshold = card.threshold
    if threshold is None or not threshold.rule.is_fitted:
        return
    rule = str(threshold.rule)
    if threshold.rule.kind in ("far", "frr") and threshold.rule.value == 1:  # an earlier release took it
        yield Notice("budget_unlimited", {"rule": rule})
    if threshold.value is None and threshold.rule.kind == "cost":
        yield Notice("no_cheap_threshold")
    else:
        yield Notice("threshold_fitted" if threshold.value is not None else "budget_unmet", {"rule": rule})
    if threshold.needed is not None and card.counts is not None:
        code, have = {
            "far": ("too_few_negatives", card.counts.negatives),
            "frr": ("too_few_positives", card.counts.positives),
            "fa_per_hour": ("too_few_hours", card.negative_hours or 0.0),
        }[threshold.rule.kind]
        yield Notice(code, {"rule": rule, "have": have, "needed": threshold.needed})


BINARY = Binary(
    ACCURACY,
    *counts.OF_A_CLASS,
    PER_HOUR,
    ranks.EER,
    ranks.AUC,
    Share("specificity", (TN,), NEGATIVES, "no_negatives", concerns=("negatives",)),
    Formula("balanced_accuracy", lambda tp, fp, fn, tn: (tp / (tp + fn) + tn / (fp + tn)) / 2),
    HTER,
    Formula(
        "mcc",
        lambda tp, fp, fn, tn: (tp * tn - fp * fn) / ((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)) ** 0.5,
        unit="number",
        bounds=(-1.0, 1.0),
    ),
    Formula(
        "kappa",
        lambda tp, fp, fn, tn: 2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)),
        unit="number",
        bounds=(-1.0, 1.0),
    ),
    ranks.AVERAGE_PRECISION,
    ranks.MIN_DCF,
    *OF_PROBABILITIES,
    UNANSWERED,
    COST,
)
