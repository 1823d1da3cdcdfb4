"""Multi-class runs: each sample has one of several classes, and none of them is the positive one."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporter.errors import InputError, quoted_list
from reporter.measure.classification import MulticlassEvidence
from reporter.measure.curves import thinned_points
from reporter.measure.forecasts import within_unit
from reporter.measure.logits import class_log_odds
from reporter.measure.metrics.base import Metric, UndefinedError
from reporter.measure.metrics.classwise import (
    OverClasses,
    kappa,
    macro,
    mcc,
    weighted,
)
from reporter.measure.metrics.cost import CLASS_COST, class_prices, no_multiclass_model
from reporter.measure.metrics.counts import OF_A_CLASS, estimates_of
from reporter.measure.metrics.means import OF_PROBABILITIES, UNANSWERED, ShareOfRows
from reporter.measure.sampling import Sampling, Units
from reporter.measure.scorecard import ClassResult, Details, Scorecard, in_natural_order
from reporter.measure.tasks.base import (
    Task,
    WatchedRate,
    cautions_about_results,
    highest_class,
    watched_unanswered,
)
from reporter.measure.unanswered import unanswered_rows, with_one_column
from reporter.model.answers import NO_ANSWER_NAME
from reporter.model.costs import classes_of
from reporter.model.criteria import ThresholdRule
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.model.samples import Flags, Samples
from reporter.stats.jackknife import Influence

# Rounded probabilities rarely sum to exactly 1.
_SUM_TOLERANCE = 0.03
_CLASS_CURVES = 6


class Multiclass(Task[MulticlassEvidence]):
    name, wording = "multiclass", "multi-class"
    slice_rates = ("accuracy",)

    def decide(self, run: Run, samples: Samples, sampling: Sampling) -> MulticlassEvidence:
        if run.criteria.threshold is not None or run.criteria.negative_hours is not None:
            option = "--negative-hours" if run.criteria.threshold is None else "--threshold"
            raise InputError(
                f"{run.name} is a multi-class run, and {option} is for binary ones. "
                f"Leave {option} out, or record the run with --positive CLASS.",
                code="no_threshold",
                option=option,
            )
        sign = -1 if run.criteria.lower_is_positive else 1
        scores = log_odds = class_log_odds(run, samples, sign)
        if log_odds is None and samples.probabilities is not None:
            scores = samples.probabilities if sign > 0 else -samples.probabilities
        are_probabilities = (
            scores is not None
            and log_odds is None
            and within_unit(scores)
            and bool(np.abs(scores.sum(axis=1) - 1).max() <= _SUM_TOLERANCE)
        )
        classes, labels, predicted = samples.classes, samples.labels, highest_class(samples, sign)
        if (unanswered := unanswered_rows(run, samples)) is not None:
            classes, labels, predicted = with_one_column(samples, unanswered)
        return MulticlassEvidence(
            classes=classes,
            sampling=sampling,
            labels=labels,
            predicted=predicted,
            prices=class_prices(run.criteria, classes),
            scores=scores,
            sign=sign,
            are_probabilities=are_probabilities,
            are_logits=log_odds is not None and run.criteria.logits,
            unanswered=unanswered,
        )

    def primary(self, rules: Iterable[ThresholdRule | None]) -> str:
        return "macro_f1"

    def scorecard(self, evidence: MulticlassEvidence) -> Scorecard:
        per_class = {}
        for name, tally, auc in zip(
            evidence.classes, evidence.class_tallies(), evidence.class_aucs.estimates, strict=True
        ):
            if name != NO_ANSWER_NAME or tally.counts.positives:
                per_class[name] = ClassResult(tally.counts, estimates_of(tally, OF_A_CLASS) | {"auc": auc})
        return Scorecard(
            evidence.sampling,
            evidence.confusion,
            self.measure(evidence),
            in_natural_order(per_class),
            no_model=no_multiclass_model(evidence),
        )

    def details(self, evidence: MulticlassEvidence) -> Details:
        aucs = {
            code: auc.value for code, auc in enumerate(evidence.class_aucs.estimates) if auc.value is not None
        }
        weakest = sorted(aucs, key=aucs.__getitem__)[:_CLASS_CURVES]
        rocs = {evidence.classes[code]: evidence.against_rest(code).roc for code in weakest}
        return Details(
            class_curves={name: roc.take(thinned_points(roc)) for name, roc in rocs.items() if roc}
        )

    def converted_criteria(
        self, recorded: tuple[Run, Samples], model: tuple[Run, Samples]
    ) -> tuple[dict[str, Any], list[Notice]]:
        """The prices, less those of a class that this run lacks. With none left, every error costs 1."""
        classes, theirs = recorded[1].classes, model[1].classes
        costs = model[0].criteria.costs
        if not costs or set(theirs) <= set(classes) or len(classes) < 2:
            return {}, []
        kept = tuple(price for price in costs if set(classes_of(price[0], theirs)) <= set(classes))
        return {"costs": kept or ((f"{classes[0]}:{classes[1]}", 1.0),)}, []

    def watched_rates(self, evidence: MulticlassEvidence) -> list[WatchedRate]:
        every = np.ones(len(evidence), bool)
        return [
            WatchedRate("recall", every, evidence.correct, classes=evidence.labels),
            WatchedRate("accuracy", every, evidence.correct, in_slices=True),
            watched_unanswered(evidence),
        ]

    def common_labels(self, run: Run, runs_samples: Sequence[Samples]) -> list[NDArray[Any]]:
        codes: dict[str, int] = {}
        return [
            np.array([codes.setdefault(name, len(codes)) for name in samples.classes], np.int32)[
                samples.labels
            ]
            for samples in runs_samples
        ]

    def cautions(self, run: Run, card: Scorecard) -> Iterator[Notice]:
        accuracy, agreement, auc = (card.metrics[key] for key in ("accuracy", "kappa", "macro_auc"))
        yield from cautions_about_results(card, auc)
        unseen = [
            name
            for name, result in card.per_class.items()
            if result.counts.fp and not result.counts.positives
        ]
        if len(card.confusion.classes) > len(card.per_class) and not run.criteria.unanswered_is_wrong:
            yield Notice("unanswered_merged", {"share": card.metrics["unanswered"].value or 0.0})
        if unseen:
            yield Notice("class_only_predicted", {"names": quoted_list(unseen), "count": len(unseen)})
        # Classes that are numbered or ordered in two ways give results that no trained model would.
        chance = card.confusion.totals.chance
        if accuracy.high is not None and accuracy.high < chance:
            yield Notice("below_chance", {"accuracy": accuracy.value or 0.0, "chance": chance})
        elif auc.value is not None and auc.value < 0.6 and (agreement.value or 0) > 0.4:
            yield Notice("scores_disagree", {"auc": auc.value})

    def cautions_about_pair(self, old: Scorecard, new: Scorecard) -> Iterator[Notice]:
        if in_one := {*old.weakest_classes()} ^ {*new.weakest_classes()}:
            yield Notice("classes_differ", {"names": quoted_list(sorted(in_one))})


class MacroAuc(Metric[MulticlassEvidence]):
    def value(self, evidence: MulticlassEvidence) -> float:
        aucs = [auc.value for auc in evidence.class_aucs.estimates if auc.value is not None]
        if not aucs:
            raise UndefinedError("no_scores" if evidence.scores is None else "one_class_present")
        return math.fsum(aucs) / len(aucs)

    def influence(self, evidence: MulticlassEvidence, units: Units) -> Influence | None:
        return evidence.class_aucs.influence


def _correct(evidence: MulticlassEvidence) -> Flags:
    return evidence.correct


def _within_top_five(evidence: MulticlassEvidence) -> Flags:
    if evidence.scores is not None and evidence.scores.shape[1] <= 5:
        raise UndefinedError("five_classes_or_fewer")
    return evidence.within_top(5)


MULTICLASS = Multiclass(
    ShareOfRows("accuracy", _correct, of_decisions=True),
    OverClasses("macro_precision", macro("precision"), is_macro=True, uses_precision=True),
    OverClasses("macro_recall", macro("recall"), is_macro=True),
    OverClasses("macro_f1", macro("f1"), is_macro=True, uses_precision=True),
    OverClasses("weighted_precision", weighted("precision"), uses_precision=True),
    ShareOfRows("weighted_recall", _correct, of_decisions=True),
    OverClasses("weighted_f1", weighted("f1")),
    MacroAuc("macro_auc", unit="number"),
    ShareOfRows("top_5_accuracy", _within_top_five),
    OverClasses("balanced_accuracy", macro("recall"), is_macro=True),
    OverClasses("mcc", mcc, unit="number", bounds=(-1.0, 1.0)),
    OverClasses("kappa", kappa, unit="number", bounds=(-1.0, 1.0)),
    *OF_PROBABILITIES,
    UNANSWERED,
    CLASS_COST,
)
