"""A threshold for each label of a multi-label run."""

from dataclasses import dataclass, replace

import numpy as np

from reporter.errors import InputError, quoted_list
from reporter.measure.folds import FOLDS, deal_folds
from reporter.measure.sampling import Sampling, sums
from reporter.measure.thresholds import Threshold, find_threshold, with_fewer_digits
from reporter.measure.unknown_labels import weighing_known
from reporter.model.criteria import ThresholdRule
from reporter.model.run import Run
from reporter.model.samples import Flags, Floats, Rows, Samples
from reporter.stats.operating import choose_point
from reporter.stats.roc import Roc


@dataclass(frozen=True, eq=False)
class Refits:
    """The thresholds fitted again without each of a few folds of the samples.

    `folds` has each row's fold. `cuts` is shaped (fold, label), in the units of the evidence's scores.
    """

    folds: Rows
    cuts: Floats

    def take(self, rows: Rows) -> "Refits":
        return replace(self, folds=self.folds[rows])

    def decide(self, scores: Floats) -> Flags:
        """Each sample by the thresholds that were fitted without its fold."""
        given = np.empty(scores.shape, bool)
        for fold, cuts in enumerate(self.cuts):
            rows = self.folds == fold
            given[rows] = scores[rows] >= cuts
        return given


@dataclass(frozen=True, eq=False)
class LabelScores:
    """Each label's truth and scores, from which its threshold is found.

    `scores` are the file's times `sign`. `even` is the score of even odds, where the scores have one.
    """

    truth: Flags
    scores: Floats
    sign: int
    sampling: Sampling
    even: float | None
    unknown: Flags | None = None

    def cuts(self, thresholds: list[Threshold]) -> Floats:
        """The least score that each threshold accepts, at the width of the scores."""
        with np.errstate(over="ignore"):
            cuts = [np.inf if each.value is None else self.sign * each.value for each in thresholds]
            return np.array(cuts).astype(self.scores.dtype)

    def by_rule(self, rule: ThresholdRule, samples: Samples) -> tuple[list[Threshold], Refits | None]:
        """Each label's threshold under a rule, and the refits of a fitted one.

        A label that lacks the samples to fit the rule is decided at even odds, or else never given.
        """
        if rule.kind == "fa_per_hour":
            raise InputError(
                f"--threshold {rule} is for binary runs. Try f1, far=0.01, frr=0.05 or a number.",
                code="unfit_threshold",
                option="--threshold",
            )
        if not rule.is_fitted:
            return [_fixed(rule.value)] * self.truth.shape[1], None
        spare = _fixed(self.even)
        thresholds, folds = [], deal_folds(samples, self.scores, self.sampling, self.unknown)
        cuts = np.full((FOLDS, self.truth.shape[1]), self.cuts([spare])[0])
        for code in range(self.truth.shape[1]):
            truth, scores = self._column(code)
            known = weighing_known(self.sampling, self.unknown, code)
            roc = Roc.of(truth, scores, known.weights)
            if _can_fit(rule, roc.positives, roc.negatives):
                thresholds.append(find_threshold(rule, roc, self.sign, None))
                _refit(rule, roc, truth, roc.points_of(scores), folds, known, cuts[:, code])
            else:
                thresholds.append(spare)
        return thresholds, Refits(folds, cuts)

    def from_other_run(self, run: Run, labels: tuple[str, ...]) -> list[Threshold]:
        given = dict(run.criteria.label_thresholds)
        if lacking := [name for name in labels if name not in given]:
            raise InputError(
                f"--threshold-from: {run.criteria.threshold_from} has no threshold for "
                f"{quoted_list(lacking)}. Both runs need scores for the same labels."
            )
        thresholds = [_fixed(given[name]) for name in labels]
        for code, threshold in enumerate(thresholds):
            if threshold.value is not None:
                roc = Roc.of(*self._column(code))
                placed = replace(threshold, point=roc.point_at(self.sign * threshold.value))
                thresholds[code] = with_fewer_digits(placed, roc, self.sign)
        return thresholds

    def _column(self, code: int) -> tuple[Flags, Floats]:
        return np.ascontiguousarray(self.truth[:, code]), np.ascontiguousarray(self.scores[:, code])


def _refit(
    rule: ThresholdRule, roc: Roc, truth: Flags, points: Rows, folds: Rows, sampling: Sampling, cuts: Floats
) -> None:
    """Fills in one label's cut without each fold, from the curve of all samples."""
    weights = 1.0 if sampling.weights is None else sampling.weights
    cells = points + len(roc.tp) * truth
    for fold in range(FOLDS):
        fp, tp = sums(cells, weights * (folds != fold), 2 * len(roc.tp)).reshape(2, -1).cumsum(axis=1)
        if _can_fit(rule, tp[-1], fp[-1]):
            # Back to a score of the other folds, so that this one's have no say.
            accepted = tp + fp
            cuts[fold] = roc.thresholds[np.searchsorted(accepted, accepted[choose_point(rule, tp, fp, None)])]


def _fixed(value: float | None) -> Threshold:
    return Threshold(ThresholdRule("fixed", np.inf if value is None else value), value, value, 0)


def _can_fit(rule: ThresholdRule, positives: float, negatives: float) -> bool:
    return bool((positives or rule.kind == "far") and (negatives or rule.kind in ("f1", "frr")))
