"""Metrics of sums over the classes, such as macro F1 and kappa.

Leaving out a unit changes only the terms of the classes that it touches, so the jackknife stays quick with
thousands of classes.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reporter.measure.confusion import ClassTotals, Tally
from reporter.measure.evidence import Evidence
from reporter.measure.metrics.base import Metric, UndefinedError
from reporter.measure.sampling import Units, sums
from reporter.model.samples import Floats, Rows
from reporter.stats.jackknife import Influence

# Sums a term over the classes. It gives a number for the whole run, or one for each unit that is left out.
Sum = Callable[[Callable[[ClassTotals], Any]], Any]


@dataclass(frozen=True, eq=False)
class UnitsByClass:
    """What each unit adds to each class that it touches, in order of the classes."""

    units: Rows
    classes: Rows
    totals: ClassTotals


@dataclass(frozen=True, eq=False, kw_only=True)
class ClassEvidence(Evidence):
    @cached_property
    @abstractmethod
    def class_totals(self) -> ClassTotals: ...

    @abstractmethod
    def split_by_class(self, units: Units) -> UnitsByClass: ...

    def by_class(self, units: Units) -> UnitsByClass:
        if units not in self._by_class:
            self._by_class[units] = self.split_by_class(units)
        return self._by_class[units]

    @cached_property
    def _by_class(self) -> dict[Units, UnitsByClass]:
        return {}

    def class_tallies(self) -> Iterator[Tally]:
        """Each class against the rest."""
        table, units = self.confusion, self.decision_units
        by_class = None if self.sampling.is_plain else self.by_class(units)
        for code in range(len(self.classes)):
            tally = Tally(table.against_rest(code), table.totals.against_rest(code))
            yield tally if by_class is None else _with_units(tally, units, by_class, code)


def _with_units(tally: Tally, units: Units, by_class: UnitsByClass, code: int) -> Tally:
    """The tally with one class's totals in each unit.

    Units that never meet the class hold only true negatives, and are kept as copies of one.
    """
    part = slice(*np.searchsorted(by_class.classes, (code, code + 1)))
    touched, (hits, support, claimed) = by_class.units[part], (totals[part] for totals in by_class.totals)
    sizes, copies = units.sizes[touched], units.copies[touched]
    by_unit = np.maximum([hits, claimed - hits, support - hits, sizes - support - claimed + hits], 0)
    rest, squares = _less(units.moments, np.array([copies @ sizes, copies @ sizes**2]))
    if rest and squares:
        by_unit, copies = np.c_[by_unit, (0, 0, 0, squares / rest)], np.r_[copies, rest**2 / squares]
    return replace(
        tally, by_unit=by_unit, copies=copies, is_grouped=units.owners is not None, of_trials=units.of_trials
    )


@dataclass(frozen=True)
class OverClasses(Metric[ClassEvidence]):
    """A metric that is a formula of sums over the classes.

    `formula` may raise UndefinedError. In a macro average every class counts the same, however small.
    One that `uses_precision` is biased where classes are small, as their few predictions stand below a line.
    """

    formula: Callable[[Sum], Any]
    _: KW_ONLY
    is_macro: bool = False
    uses_precision: bool = False
    of_decisions: bool = True

    def value(self, evidence: ClassEvidence) -> float:
        if not evidence.total_weight:
            raise UndefinedError("no_samples")
        value = float(self.formula(lambda term: np.sum(term(evidence.class_totals))))
        return min(max(value, self.bounds[0]), self.bounds[1])

    def influence(self, evidence: ClassEvidence, units: Units) -> Influence:
        whole, by_class, value = evidence.class_totals, evidence.by_class(units), self.value(evidence)
        rest = ClassTotals(
            *(_less(all_[by_class.classes], part) for all_, part in zip(whole, by_class.totals, strict=True))
        )

        def sum_without_each(term: Callable[[ClassTotals], Any]) -> Floats:
            terms = np.asarray(term(whole), float)
            changes = np.bincount(by_class.units, term(rest) - terms[by_class.classes], len(units.copies))
            return np.asarray(terms.sum() + changes)

        with np.errstate(invalid="ignore", divide="ignore"):
            pulls = value - np.nan_to_num(self.formula(sum_without_each), posinf=0, neginf=0)
        parts = by_class.totals.support / np.where(whole.present, whole.support, 1)[by_class.classes]
        draws = units.draws(sums(by_class.units, parts, len(units.copies)) if self.is_macro else units.sizes)
        size = self.size(evidence)
        unseen = evidence.unseen_shifts(max(value, 0), size)
        hidden = value * (1 - value) * _share_seen_once(by_class, units) if self.uses_precision else 0.0
        return Influence(pulls, units.copies, draws, size, unseen=unseen, is_biased=True, hidden_bias=hidden)

    def size(self, evidence: ClassEvidence) -> float:
        """How many samples the value rests on.

        The samples outside the largest class; for a macro average, a balanced test set as precise.
        """
        heavy = evidence.heavy_weight
        sizes = evidence.class_totals.support[evidence.class_totals.present] / heavy
        if self.is_macro:
            return float(len(sizes) ** 2 / (1 / sizes).sum())
        return float(sizes.sum() - sizes.max() if len(sizes) > 1 else sizes[0])


def _share_seen_once(by_class: UnitsByClass, units: Units) -> float:
    """The share of the classes that only one unit has.

    Such a class goes with its only unit, which hides its bias from the jackknife.
    """
    seen = sums(by_class.classes, units.copies[by_class.units] * (by_class.totals.support > 0))
    return float(np.mean(seen[seen > 0] <= 1))


def _less(whole: Floats, part: Floats) -> Floats:
    """The difference, without the rounding error that sums of weights leave where nothing remains."""
    rest = whole - part
    return np.where(rest > 1e-11 * whole, rest, 0)


def macro(ratio: str) -> Callable[[Sum], Any]:
    """The mean of a ratio over the classes among the true labels.

    One that is never predicted has precision 0.
    """
    return lambda total: (
        total(lambda each: getattr(each, ratio) * each.present) / total(lambda each: each.present)
    )


def weighted(ratio: str) -> Callable[[Sum], Any]:
    return lambda total: (
        total(lambda each: getattr(each, ratio) * each.support) / total(lambda each: each.support)
    )


def _beyond_chance(total: Sum) -> tuple[Any, Any, Any]:
    """Of all pairs of a label and a prediction: how many there are, agree by chance, and agree beyond it."""
    size, by_chance = total(lambda each: each.support), total(lambda each: each.support * each.claimed)
    return size**2, by_chance, total(lambda each: each.hits) * size - by_chance


def _need_two(total: Sum, count: Callable[[ClassTotals], Any], reason: str) -> None:
    """Raises where fewer than two classes count.

    The whole run needs two. Where leaving out a unit leaves fewer, the formula's 0 / 0 counts as 0.
    """
    found = total(count)
    if np.ndim(found) == 0 and found < 2:
        raise UndefinedError(reason)


def mcc(total: Sum) -> Any:
    _need_two(total, lambda each: each.present, "one_class_present")
    _need_two(total, lambda each: each.claimed > 0, "one_class_predicted")
    pairs, _, agreement = _beyond_chance(total)
    spreads = pairs - total(lambda each: each.support**2), pairs - total(lambda each: each.claimed**2)
    return agreement / np.sqrt(spreads[0] * spreads[1])


def kappa(total: Sum) -> Any:
    _need_two(total, lambda each: each.support + each.claimed > 0, "one_class_present")
    pairs, by_chance, agreement = _beyond_chance(total)
    return agreement / (pairs - by_chance)
