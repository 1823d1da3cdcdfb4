"""The questions that the blockers ask about a pair of runs. Each gives a truth, or the facts to word."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from reporter.analysis.comparison.compare import Comparison, compare_runs
from reporter.analysis.comparison.deltas import Verdict
from reporter.analysis.comparison.sides import Recorded
from reporter.analysis.judgement import alike, content
from reporter.analysis.judgement.context import Context
from reporter.analysis.judgement.corrections import EarlierTest, earlier_tests
from reporter.analysis.judgement.test_sets import folds_differ, names_differ
from reporter.analysis.judgement.tuning import was_tuned_on
from reporter.analysis.rules import Outcome
from reporter.errors import InputError, as_argument
from reporter.measure.scorecard import Scorecard
from reporter.measure.tasks import METRICS
from reporter.model.criteria import ThresholdRule
from reporter.model.doubts import doubts_among
from reporter.model.labels import folded
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.model.samples import answer_texts
from reporter.stats.differences import SIGNIFICANCE

Facts = dict[str, str | int | float]
# Tries are often tweaks of the best so far, which takes more than Bonferroni's 1.
_PRICE_OF_TRIES = 1.25
# Lengths that were counted in frames, or rounded, differ by less.
_SAME_HOURS = 0.05
_LARGE_LOSS = 0.1


def level_for(tries: int) -> float:
    """The two-sided p under which a gain counts, after so many tries on one test set."""
    return SIGNIFICANCE / math.pow(tries, _PRICE_OF_TRIES)


@dataclass(frozen=True)
class Gain:
    """The test of the primary metric. `verdict` is None where there is none."""

    verdict: Verdict | None
    p: float
    tries: int

    @property
    def is_lucky(self) -> bool:
        return self.verdict == "better" and self.p >= level_for(self.tries)


@dataclass(frozen=True)
class Case:
    """A comparison, with all that is needed to judge it. `recorded` has both runs with all their samples.

    They have their shared criteria already. It is None where either has only figures.
    """

    comparison: Comparison
    recorded: tuple[Recorded, Recorded] | None
    context: Context
    targets: list[Outcome]

    @property
    def runs(self) -> tuple[Run, Run]:
        return self.comparison.baseline.run, self.comparison.candidate.run

    @property
    def is_paired(self) -> bool:
        return self.comparison.pairing.is_paired

    @cached_property
    def gain(self) -> Gain:
        delta = self.comparison.deltas[self.comparison.primary]
        p = 1.0 if delta.difference is None else delta.difference.p
        return Gain(delta.verdict, p, self.context.tries(*self.runs))

    @property
    def _rests_on_decisions(self) -> bool:
        return METRICS[self.comparison.primary].of_decisions

    @property
    def _gains_in_decisions(self) -> bool:
        return self.gain.verdict == "better" and self._rests_on_decisions

    def _noticed(self, code: str) -> bool:
        return any(notice.code == code for notice in self.comparison.notices)

    # Are the runs sound?

    def doubted_runs(self) -> Facts | None:
        sides = self.comparison.baseline, self.comparison.candidate
        return doubts_about((side.run, side.notices) for side in sides)

    # Did they sit the same test?

    def has_only_figures(self) -> bool:
        return self.recorded is None

    def is_unpaired(self) -> bool:
        return not (self.is_paired or self.has_only_figures())

    def rows_are_reordered(self) -> bool:
        return self._noticed("rows_reordered")

    def names_differ(self) -> bool:
        return names_differ(*self.runs)

    def lacking_samples(self) -> Facts | None:
        count = self.comparison.pairing.only_baseline + self.comparison.pairing.relabelled
        return {"count": count} if self.is_paired and count else None

    def differing_content(self) -> Facts | None:
        sides = self.comparison.baseline, self.comparison.candidate
        column = self.is_paired and (content.differing_texts(*sides) or content.differing_conditions(*sides))
        return {"column": column} if column else None

    def folds_differ(self) -> bool:
        return self.comparison.pairing.by == "row" and folds_differ(*self.runs)

    def frame_rates_differ(self) -> bool:
        return self.is_paired and content.frame_rates_differ(
            self.comparison.baseline, self.comparison.candidate
        )

    def differing_hours(self) -> Facts | None:
        before, after = (
            self.comparison.baseline.card.negative_hours,
            self.comparison.candidate.card.negative_hours,
        )
        if self.is_paired and before and after and not math.isclose(before, after, rel_tol=_SAME_HOURS):
            return {"before": before, "after": after}
        return None

    def unreconciled_criteria(self) -> Facts | None:
        names = [] if self.has_only_figures() else alike.unreconciled(*self.runs)
        return {"names": ", ".join(names)} if names else None

    @cached_property
    def _fitted_rules(self) -> list[ThresholdRule | None]:
        """The rule that fitted each threshold. None for one that was given, which belongs to the model."""
        thresholds = (side.card.threshold for side in (self.comparison.baseline, self.comparison.candidate))
        return [each.rule if each and each.rule.is_fitted else None for each in thresholds]

    @cached_property
    def _budgets(self) -> list[ThresholdRule | None]:
        """The rule that chose each threshold, on these samples or on others."""
        pairs = zip(self._fitted_rules, self.runs, strict=True)
        return [fitted or self.context.budget_of(run) for fitted, run in pairs]

    def rules_differ(self) -> bool:
        (old, new), (old_budget, new_budget) = self._fitted_rules, self._budgets
        if self.runs[1].criteria.threshold_from == self.runs[0].path:
            return False
        differ = old != new or (
            old_budget is not None and new_budget is not None and old_budget != new_budget
        )
        return differ and self._rests_on_decisions and not self.has_only_figures()

    def has_looser_budget(self) -> bool:
        old, new = self._budgets
        return bool(
            self._gains_in_decisions and old and new and old.kind == new.kind and new.value > old.value
        )

    def is_tuned_on_test_set(self) -> bool:
        """Whether these very samples chose the candidate's threshold, and not the baseline's alike."""
        if not self._rests_on_decisions or self.recorded is None:
            return False
        (baseline, candidate), (old, new) = self.runs, self._fitted_rules
        if new is not None:
            return self._gains_in_decisions and (old is None or old.kind != new.kind)
        if candidate.criteria.threshold_from in (None, baseline.path, baseline.criteria.threshold_from):
            return False
        if any(notice.code == "threshold_from_same_samples" for notice in candidate.source.notices):
            return True
        origin, reader = self.context.origin_of(candidate), self.context.reader
        return bool(origin and reader and was_tuned_on((origin, reader.samples(origin)), self.recorded[1]))

    def losing_footing(self) -> Facts | None:
        """The run under whose own weights, groups or definitions the gain is lost, or something got worse."""
        if self.recorded is None or not self.is_paired:
            return None
        for run, baseline, candidate in alike.other_footings(*self.recorded, self.comparison):
            other = compare_runs(*baseline, *candidate, self.comparison.primary, search=self.context.search)
            is_lost = self.gain.verdict == "better" and other.verdict != "better"
            if is_lost or (_has_worsened(other) and not _has_worsened(self.comparison)):
                return {"run": run.name}
        return None

    def needs_corrected_labels(self) -> bool:
        return any(not test.is_guessed for test in self._earlier_tests_lost)

    def may_need_samples_left_out(self) -> bool:
        return any(test.is_guessed for test in self._earlier_tests_lost)

    @cached_property
    def _earlier_tests_lost(self) -> list[EarlierTest]:
        """The earlier versions of the test set on which the gain is gone, or the candidate is worse."""
        if self.gain.verdict in (None, "worse") or self.recorded is None or self.context.reader is None:
            return []
        lost = ("worse", "inconclusive") if self.gain.verdict == "better" else ("worse",)
        tests = earlier_tests(*self.recorded, self.context.reader) if self.is_paired else ()
        return [test for test in tests if self._verdict_on(test) in lost]

    def _verdict_on(self, test: EarlierTest) -> Verdict:
        if test.runs is None:
            return "inconclusive"
        baseline, candidate = alike.defined_like(*test.runs)[0], test.runs[1]
        try:
            return compare_runs(*baseline, *candidate, self.comparison.primary).verdict
        except InputError:  # the metric has no value under those labels
            return "inconclusive"

    # Is the candidate better?

    def is_worse(self) -> bool:
        key = self.comparison.stand_in or self.comparison.primary
        return self.comparison.deltas[key].verdict == "worse"

    def unproven_loss(self) -> bool:
        """Whether the primary metric fell far, between runs that a gain elsewhere shows not to be equal.

        Where light errors were traded for a few heavy ones, no test can prove even that much.
        """
        metric, delta = (
            METRICS[self.comparison.primary],
            self.comparison.deltas[self.comparison.primary].delta,
        )
        is_large = metric.unit == "rate" and metric.gain(delta or 0) <= -_LARGE_LOSS
        return is_large and self.gain.verdict == "inconclusive" and bool(self.comparison.improvements)

    def gains_by_spelling(self) -> bool:
        """Whether half of the gain is in answers that the baseline only wrote in another case or spacing."""
        fixed, broken, side = self.comparison.fixed, self.comparison.broken, self.comparison.baseline
        if not self._gains_in_decisions or fixed is None or broken is None:
            return False
        old = side.samples
        if old.predictions is None:
            return False
        said, true = (
            answer_texts(old.classes, each[fixed]).tolist() for each in (old.predictions, old.labels)
        )
        # An answer that is no class is only in the kept column.
        for name in old.columns.keys() & side.run.source.columns.get("prediction", ()):
            said = old.columns[name].take(fixed).to_pylist()
        pairs = Counter(zip(said, true, strict=True))
        respelt = sum(
            count for (one, other), count in pairs.items() if one != other and folded(one) == folded(other)
        )
        return respelt > 0 and 2 * respelt >= len(fixed) - len(broken)

    def fixes_nothing(self) -> bool:
        return (
            self._gains_in_decisions and self.comparison.fixed is not None and not len(self.comparison.fixed)
        )

    def trades_errors(self) -> bool:
        return self._gains_in_decisions and self._noticed("traded_errors")

    def gains_by_empty_class(self) -> bool:
        """Whether half of the gain comes from errors sent to a class with no samples.

        An average over classes leaves that class out, so they cost no precision.
        """
        recall = self.comparison.deltas.get("macro_recall")
        if not self._gains_in_decisions or recall is None or recall.verdict == "better":
            return False
        if not self.comparison.primary.endswith(("_f1", "_precision")):
            return False
        (was_charged, was_free), (charged, free) = (
            _false_claims(side.card) for side in (self.comparison.baseline, self.comparison.candidate)
        )
        return free > was_free and 2 * (free - was_free) >= was_charged - charged


def doubts_about(runs: Iterable[tuple[Run, Sequence[Notice]]]) -> Facts | None:
    """The runs that have a doubt among their notices, and the first such run and code."""
    found = [(run, doubt.code) for run, notices in runs for doubt in doubts_among(run, notices)]
    if not found:
        return None
    names = ", ".join(dict.fromkeys(run.name for run, _ in found))
    return {"runs": names, "run": as_argument(found[0][0].path), "code": found[0][1]}


def _has_worsened(comparison: Comparison) -> bool:
    return comparison.verdict == "worse" or bool(comparison.regressions)


def _false_claims(card: Scorecard) -> tuple[float, float]:
    """How often a class that has samples was wrongly given, and how often one that has none."""
    charged = sum(result.counts.fp for result in card.per_class.values() if result.counts.positives)
    free = sum(result.counts.fp for result in card.per_class.values() if not result.counts.positives)
    # "No answer" is in the table, though it is no class.
    return charged, max(free, card.confusion.claimed[card.confusion.support == 0].sum().item())
