"""Sorting runs by their test sets, and matching their samples row for row."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from reporter.analysis.comparison.pairing import about_order, pair, reordered_columns
from reporter.analysis.comparison.sides import Recorded, common_sampling, on_rows
from reporter.analysis.judgement.alike import defined_like, definitions_of
from reporter.analysis.judgement.test_sets import Overlap, fold_of, number_test_sets, number_versions
from reporter.analysis.ranking.candidates import Entry
from reporter.errors import InputError
from reporter.measure.evidence import Evidence
from reporter.measure.sampling import Sampling
from reporter.measure.slices import column_names, resolve_columns
from reporter.measure.tasks import decide, task_of
from reporter.model.estimate import PartMetrics
from reporter.model.labels import folded
from reporter.model.notice import Notice
from reporter.model.samples import Flags, Rows

MOST_TEST_SETS = 200


@dataclass(eq=False)
class AlignedTestSet:
    """A test set, or one fold, with each candidate's runs on it under `entries`.

    Every run is put in the order of the latest, judged by the `definitions`, and cut down to the rows that
    all of them have.
    """

    entries: dict[str, list[Entry]]
    definitions: Mapping[str, Any]
    notices: list[Notice] = field(default_factory=list)

    @cached_property
    def dataset(self) -> str | None:
        return next((entry.run.dataset for entry in self.all_entries if entry.run.dataset), None)

    @property
    def fingerprint(self) -> str:
        return self.latest.run.test_set

    @property
    def fold(self) -> str | None:
        return fold_of(self.latest.run)

    @property
    def all_entries(self) -> list[Entry]:
        return [entry for entries in self.entries.values() for entry in entries]

    @cached_property
    def is_paired(self) -> bool:
        return all(entry.run.source.format != "confusion" for entry in self.all_entries)

    @cached_property
    def latest(self) -> Entry:
        return max(self.all_entries, key=lambda entry: (entry.run.evaluated_at, entry.run.key or 0))

    @cached_property
    def reference(self) -> Recorded:
        run, samples = self.latest.read()
        return replace(run, criteria=replace(run.criteria, **self.definitions)), samples

    @cached_property
    def kept(self) -> Flags | None:
        """The rows of the reference that every run has. None where all runs have the same samples."""
        versions = {entry.run.test_set: entry for entry in self.all_entries}
        others = (entry for version, entry in versions.items() if version != self.fingerprint)
        matched = [self._places(entry.read()) >= 0 for entry in others]
        return np.logical_and.reduce(matched) if matched else None

    def _places(self, recorded: Recorded) -> Rows:
        """This run's row for each row of the reference, or -1."""
        pairing, size = pair(*recorded, *self.reference), len(self.reference[1])
        if pairing.rows is None:
            return np.arange(size) if pairing.is_paired else np.full(size, -1)
        places = np.full(size, -1)
        places[pairing.rows[1]] = pairing.rows[0]
        return places

    @cached_property
    def size(self) -> int:
        return self.latest.run.sample_count if self.kept is None else int(self.kept.sum())

    @cached_property
    def left_out(self) -> int:
        """How many of the largest run's samples are not shared by all."""
        return (
            0 if self.kept is None else max(entry.run.sample_count for entry in self.all_entries) - self.size
        )

    def read(self, entry: Entry) -> Recorded:
        if entry is self.latest:
            return on_rows(self.reference, None if self.kept is None else np.flatnonzero(self.kept))
        recorded, notices = defined_like(entry.read(), self.reference)
        self.notices += notices
        if not self.is_paired:
            return recorded
        is_by_row = recorded[1].ids is None or self.reference[1].ids is None
        is_by_row &= len(recorded[1]) == len(self.reference[1])
        if is_by_row and (column := next(reordered_columns(self.reference[1], recorded[1]), None)):
            self.notices.append(Notice("rank_rows_reordered", about_order(recorded[1], column)))
        places = self._places(recorded)
        return on_rows(recorded, places if self.kept is None else places[self.kept])

    @cached_property
    def common(self) -> Recorded:
        """The reference run on the samples that all share."""
        return self.read(self.latest)

    @cached_property
    def _givers(self) -> list[Recorded]:
        """The reference, and a run for the groups or the weights if only others have them."""
        others = []
        for option in ("groups", "weight"):
            having = [entry for entry in self.all_entries if getattr(entry.run.criteria, option)]
            others += having[-1:] if self.latest not in having else []
        return [*map(self.read, others), self.common]

    @cached_property
    def sampling(self) -> Sampling:
        return common_sampling(self._givers, paired=self.is_paired)[0][-1]

    def evidence(self, recorded: Recorded) -> Evidence:
        """The decisions of a run that `read` gave."""
        if self.is_paired:
            return decide(*recorded, self.sampling)
        return decide(*recorded, common_sampling([*self._givers, recorded], paired=False)[0][-1])

    def figures(self, entry: Entry) -> PartMetrics:
        """The run's figures here. The cached ones serve where it is judged as it was recorded."""
        stands = entry.known is not None and not self.left_out and self.is_paired
        stands &= definitions_of(entry.run) == self.definitions
        if entry.known and stands and self.sampling.is_plain and entry.run.criteria.weight is None:
            return entry.known
        recorded = self.read(entry)
        _, differences = common_sampling([recorded, *self._givers], paired=self.is_paired)
        self.notices += [replace(notice, code=f"rank_{notice.code}") for notice in differences]
        if entry.known and stands and not differences:
            return entry.known
        evidence = self.evidence(recorded)
        rule = None if evidence.rule is None else str(evidence.rule)
        return PartMetrics(len(evidence), task_of(entry.run).measure(evidence), rule)


def check_slices(aligned_sets: Sequence[AlignedTestSet]) -> None:
    known = dict.fromkeys(name for aligned in aligned_sets for name in column_names(*aligned.reference))
    for run in (aligned.latest.run for aligned in aligned_sets):
        resolve_columns(run.criteria.slices, list(known), run.name)


def align_test_sets(entries_of: Mapping[str, Sequence[Entry]], *, folds: bool) -> list[AlignedTestSet]:
    """The test sets, in the order of their first use. A small part of one is a test set by itself."""
    members = sorted(
        ((name, entry) for name, entries in entries_of.items() for entry in entries),
        key=lambda member: (member[1].run.evaluated_at, member[1].run.key or 0),
    )
    runs, of_run = [entry.run for _, entry in members], {id(each[1].run): each for each in members}
    versions = number_versions(runs)
    if (count := len(set(versions))) > MOST_TEST_SETS:
        raise InputError(
            f"These runs are on {count:,} test sets or folds, and the limit is {MOST_TEST_SETS}. "
            "Choose among them with --tag or --since.",
            code="too_many_test_sets",
        )

    def grouped(numbers: Sequence[int]) -> list[AlignedTestSet]:
        found = [AlignedTestSet({}, definitions_of(runs[-1])) for _ in set(numbers)]
        for number, (name, entry) in zip(numbers, members, strict=True):
            found[number].entries.setdefault(name, []).append(entry)
        return found

    aligned_sets = grouped(
        number_test_sets(
            runs,
            lambda run: of_run[id(run)][1].samples(),
            joined=(Overlap.NEAR, Overlap.GREW),
            model_of=lambda run: of_run[id(run)][0],
            most=MOST_TEST_SETS,
        )
    )
    # Versions that each overlap the next may still leave too little that all share.
    if any(
        2 * each.size < min(entry.run.sample_count for entry in each.all_entries) for each in aligned_sets
    ):
        aligned_sets = grouped(versions)
    if folds:
        _check_folds(aligned_sets)
    return aligned_sets


def _check_folds(aligned_sets: Sequence[AlignedTestSet]) -> None:
    for aligned in aligned_sets:
        for first, *others in aligned.entries.values():
            if others and aligned.fold is None and "id" not in first.run.source.columns:
                raise InputError(
                    f"--folds: {first.run.path} and {others[0].run.path} have the same labels and no ids, so "
                    "they may be one fold or two. Record each run with --id COLUMN or --param fold=NUMBER.",
                    code="folds",
                    option="--folds",
                )
    if max(Counter(name for aligned in aligned_sets for name in aligned.entries).values()) < 2:
        raise InputError(
            "--folds: no candidate has runs on two different sets of samples. "
            "For seeds on one test set, leave --folds out.",
            code="folds",
            option="--folds",
        )


def named_sets(aligned_sets: Sequence[AlignedTestSet], *, folds: bool) -> dict[str, list[AlignedTestSet]]:
    """The test sets by name: one for each name, or the folds of a cross-validation."""
    uses = Counter(folded(aligned.dataset or "") for aligned in aligned_sets)
    spelling = {
        folded(aligned.dataset): aligned.dataset for aligned in reversed(aligned_sets) if aligned.dataset
    }
    # Names that no two folds share are the folds' own.
    names_folds = folds and all(count == 1 for name, count in uses.items() if name)
    test_sets: dict[str, list[AlignedTestSet]] = {}
    for aligned in aligned_sets:
        key = folded(aligned.dataset or "")
        if folds:
            name = spelling[key] if key and not names_folds else "folds"
        elif key:
            name = spelling[key] if uses[key] == 1 else f"{spelling[key]} ({aligned.fingerprint})"
        else:
            name = aligned.fingerprint
        test_sets.setdefault(name, []).append(aligned)
    return test_sets


def counted_sets(aligned_sets: Sequence[AlignedTestSet]) -> list[AlignedTestSet]:
    """What the overall standing rests on: the choice that takes in the most candidates on the most sets.

    So neither a set that only one candidate has, nor a candidate with only one set, spoils it for the rest.
    """
    held: dict[str, set[int]] = {}
    for place, aligned in enumerate(aligned_sets):
        for name in aligned.entries:
            held.setdefault(name, set()).add(place)
    holders = Counter(map(frozenset, held.values()))
    everyones = frozenset.intersection(*holders)

    def merit(choice: frozenset[int]) -> tuple[bool, int, int, list[int]]:
        complete = sum(count for places, count in holders.items() if places >= choice)
        return complete > 1, complete * len(choice), complete, sorted(choice, reverse=True)

    choices = {*holders, everyones, *(frozenset({place}) for place in range(len(aligned_sets)))}
    return [aligned_sets[place] for place in sorted(max(choices - {frozenset()}, key=merit))]
