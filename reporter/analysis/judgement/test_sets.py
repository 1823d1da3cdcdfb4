"""The only answer to "is this the same test set?"

A *version* is one exact set of labelled samples. A test set has several when it grew or lost a few samples.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

from reporter.analysis.comparison.pairing import pair
from reporter.errors import ArchiveError, GoneError
from reporter.measure.tasks import task_of
from reporter.model.labels import folded, name_key
from reporter.model.outline import RunOutline
from reporter.model.run import Run
from reporter.model.samples import Samples
from reporter.model.splits import measured_on

_FOLD = re.compile(r"(cv|k|test|outer)?(fold|split)(id|idx|index|no|num|number)?|折")
# The share of the larger version that two must have in common to be nearly equal.
_NEAR_IF_NAMED, _NEAR = 0.5, 0.9
_MOST_MATCHED = 12
_FEW = 0.01


class Overlap(Enum):
    """How a later version stands to an earlier one."""

    NEAR = auto()
    GREW = auto()
    SHRANK = auto()
    NONE = auto()


def names_differ(one: Run | RunOutline, other: Run | RunOutline) -> bool:
    """Whether two runs name different data sets.

    Clean and noisy copies of the same clips have the same ids and labels: only their names differ.
    """
    names = (measured_on(run) if isinstance(run, Run) else run.dataset for run in (one, other))
    return len({folded(name) for name in names if name}) > 1


def fold_of(run: Run) -> str | None:
    """The value of a parameter that numbers the folds of a cross-validation."""
    values = (str(value) for name, value in run.params.items() if _FOLD.fullmatch(name_key(name)))
    return next((value for value in values if re.search(r"\d", value)), None)


def folds_differ(one: Run, other: Run) -> bool:
    return len({fold_of(one), fold_of(other)} - {None}) > 1


def may_be_one(one: Run, other: Run) -> bool:
    """Whether nothing in two runs' records keeps them apart. Of a run with only figures, only a name can."""
    if one.is_reported or other.is_reported:
        return not names_differ(one, other)
    return _kind(one) == _kind(other) and not (names_differ(one, other) or folds_differ(one, other))


def counts_as_tried_on(outline: RunOutline, baseline: Run, candidate: Run) -> bool:
    """Whether a run was on the test set of this pair, as far as that shows without reading samples."""
    if names_differ(outline, candidate):
        return False
    if outline.test_set in (baseline.test_set, candidate.test_set):
        return True
    # Another set of the very same size is a fold, or was drawn afresh. One of a similar size is a version.
    fewer, more = sorted((baseline.sample_count, candidate.sample_count))
    return outline.sample_count not in (fewer, more) and _NEAR * fewer <= outline.sample_count <= more / _NEAR


def number_versions(runs: Sequence[Run]) -> list[int]:
    """A number for each run, the same for the same samples. A run with no name joins the only named ones."""
    contents = [
        folded(measured_on(run) or "") if run.is_reported else (run.test_set, _kind(run)) for run in runs
    ]
    names: dict[Hashable, set[str]] = {content: set() for content in contents}
    unnumbered = set()
    for content, run in zip(contents, runs, strict=True):
        if run.dataset:
            names[content].add(folded(run.dataset))
        # Folds whose labels come in the same order have one fingerprint, unless ids tell them apart.
        if fold_of(run) is None:
            unnumbered.add(content)
    numbers: dict[Hashable, int] = {}
    keys = (
        (
            content,
            folded(run.dataset or "") if len(names[content]) > 1 else None,
            None if content in unnumbered else fold_of(run),
        )
        for content, run in zip(contents, runs, strict=True)
    )
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def _kind(run: Run) -> tuple[str, str | None]:
    return task_of(run).name, run.criteria.positive


def _model_by_parameters(run: Run) -> Hashable:
    return repr(sorted(run.params.items())) if run.params else run.name


def number_test_sets(
    runs: Sequence[Run],
    read: Callable[[Run], Samples],
    *,
    joined: Collection[Overlap] = (Overlap.NEAR, Overlap.GREW, Overlap.SHRANK),
    model_of: Callable[[Run], Hashable] = _model_by_parameters,
    most: int = _MOST_MATCHED,
) -> list[int]:
    """A number for each of the runs, which are oldest first: the same for versions of one test set.

    Samples are read only where there are several versions, and of the `most` that were used last.
    """
    of_runs = number_versions(runs)
    places: dict[int, list[int]] = {}
    for place, number in enumerate(of_runs):
        places.setdefault(number, []).append(place)
    recent = set(sorted(places, key=lambda number: places[number][-1])[-most:])
    # A run with no name could then be on any of them.
    has_several_names = len({folded(run.dataset) for run in runs if run.dataset}) > 1
    test_set_of = {number: number for number in places}
    newest: list[_Version] = []  # of each test set, the one that was used last at the end
    for number in (number for number in places if number in recent):
        version = _Version(number, places[number], [runs[place] for place in places[number]], read)
        for earlier in reversed(newest):
            is_clear = not has_several_names or bool(version.run.dataset) == bool(earlier.run.dataset)
            if is_clear and version.follows(earlier, joined, model_of):
                test_set_of[number] = test_set_of[earlier.number]
                newest.remove(earlier)
                break
        newest = [*newest, version][-_MOST_MATCHED:]
    numbers: dict[int, int] = {}
    return [numbers.setdefault(test_set_of[number], len(numbers)) for number in of_runs]


@dataclass(eq=False)
class _Version:
    """One version of a test set: the `runs` on it, and their `places` among all runs."""

    number: int
    places: list[int]
    runs: list[Run]
    read: Callable[[Run], Samples]

    @cached_property
    def run(self) -> Run:
        return next((run for run in self.runs if run.dataset), self.runs[-1])

    @cached_property
    def labelled(self) -> Samples | None:
        """Its ids and labels. None where they cannot be read, which the report that needs them will say."""
        try:
            samples = self.read(self.run)
        except (ArchiveError, GoneError):
            return None
        return replace(samples, predictions=None, scores=None, probabilities=None, columns={}, frames=None)

    def follows(
        self, earlier: "_Version", joined: Collection[Overlap], model_of: Callable[[Run], Hashable]
    ) -> bool:
        if self.run.is_reported or earlier.run.is_reported or not may_be_one(earlier.run, self.run):
            return False
        # They are meant as two, a whole and its part, if several models were run on both or they take turns.
        models = Counter(map(model_of, self.runs))
        if len(models) > 1 and models == Counter(map(model_of, earlier.runs)):
            return False
        overlap = self._overlap(earlier)
        take_turns = earlier.places[-1] > self.places[0]
        return overlap in joined and (overlap is Overlap.NEAR or not take_turns)

    def _overlap(self, earlier: "_Version") -> Overlap:
        before, after = earlier.labelled, self.labelled
        if before is None or after is None:
            return Overlap.NONE
        pairing = pair(earlier.run, before, self.run, after)
        if not pairing.is_paired:
            return Overlap.NONE
        near = _NEAR_IF_NAMED if earlier.run.dataset and self.run.dataset else _NEAR
        if pairing.shared >= near * max(len(before), len(after)):
            return Overlap.NEAR
        return Overlap.GREW if pairing.shared >= _NEAR * len(before) else Overlap.SHRANK


def dropped_samples(
    run: Run, samples: Samples, earlier: Sequence[Run], read: Callable[[Run], Samples]
) -> int:
    """How many samples of its test set a run lacks, against the largest version that `earlier` runs had.

    A few do not count. Nor do any for a run whose own name says that it is on another set.
    """
    name = folded(run.dataset or "")
    others = [each for each in earlier if not name or folded(each.dataset or "") == name]
    numbers = number_test_sets([*others, run], lambda each: samples if each is run else read(each))
    versions = [each for each, number in zip(others, numbers, strict=False) if number == numbers[-1]]
    largest = max(reversed(versions), key=lambda each: each.sample_count, default=None)
    if largest is None or largest.test_set == run.test_set:
        # With no ids to match, only the name can say that a shorter file is of the same test set.
        sizes = [
            each.sample_count for each in others if name and samples.ids is None and may_be_one(each, run)
        ]
        whole, lacking = max(sizes, default=0), max(sizes, default=0) - run.sample_count
    else:
        whole, lacking = largest.sample_count, pair(largest, read(largest), run, samples).only_baseline
    return lacking if lacking > _FEW * whole else 0
