"""The search for weak spots and for regressions: how often it finds nothing, and how often the truth."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
from scipy.special import ndtri

from benchmarks.simulation.tables import markdown
from reporter.analysis.comparison.sides import Side
from reporter.analysis.search.classes import clearly_weak_class
from reporter.analysis.search.regressions import find_regressions
from reporter.analysis.search.spots import find_error_places
from reporter.measure.slices import slice_together
from reporter.measure.tasks import decide, task_of
from reporter.model.criteria import Criteria
from reporter.model.estimate import Where
from reporter.model.run import Run, Source
from reporter.model.samples import Floats, Samples

ROWS = 10_000
# The values of each column. With their pairs, that is about 800 places.
WIDTHS = (5, 10, 2, 3, 3, 4, 4, 4, 3, 4)
PLANTED = Where.of([("c0", "v0"), ("c1", "v0")])
_WHEN = datetime(2025, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class World:
    """One design for the search.

    `errors` is each class's error rate. With `mix`, the classes' shares vary with two of the columns.
    With `groups`, a third of the variance is the group's, and half of the columns describe the group.
    `planted` is the error rate in a pair of values of about 200 rows. `target` is a share of trials to reach.
    `before` makes it a comparison with a baseline that has these error rates.
    """

    name: str
    errors: tuple[float, ...] = (0.1, 0.1)
    mix: bool = False
    groups: int = 0
    weights: bool = False
    named: bool = False
    planted: float | None = None
    target: float = 0.0
    before: tuple[float, ...] | None = None

    def trial(self, random: np.random.Generator) -> bool:
        """Whether the planted pair came first; with none, whether anything was found."""
        found = self._search(random)
        return bool(found) and (self.planted is None or found[0] == PLANTED)

    def _search(self, random: np.random.Generator) -> list[Where]:
        samples, chances, ease = self.draw(random)
        run = self.run()
        if self.before is None:
            samples = self.decided(samples, chances, ease(), random)
            named = [slice_together(name, [(samples, name)])[0] for name in run.criteria.slices]
            spots = find_error_places(run, samples, decide(run, samples), named, search=True).spots
            return [spot.where for spot in spots]
        shared, sides = ease(), []
        for rates in (np.take(self.before, samples.labels), chances):
            decided = self.decided(samples, rates, 0.8**0.5 * shared + 0.2**0.5 * ease(), random)
            evidence = decide(run, decided)
            sides.append(Side(run, task_of(run).scorecard(evidence), [], None, (decided, evidence)))
        return [change.where for change in find_regressions(sides[0], sides[1], [])[0]]

    def run(self) -> Run:
        criteria = Criteria(
            positive="1" if len(self.errors) == 2 else None,
            slices=("c0", "c2", "c3", "c4", "c5") if self.named else (),
            groups=("speaker",) if self.groups else (),
            weight="weight" if self.weights else None,
        )
        return Run("simulation", "run", _WHEN, _WHEN, criteria, Source("simulated", "frame"), ROWS, "", "")

    def draw(self, random: np.random.Generator) -> tuple[Samples, Floats, "Ease"]:
        """The test set, each row's chance of an error, and a source of how easy each row is for a model."""
        count = self.groups or ROWS
        sizes = random.lognormal(0, 0.5, count)
        group = random.choice(count, ROWS, p=sizes / sizes.sum()) if self.groups else np.arange(ROWS)
        codes = [
            random.integers(width, size=count)[group] if number >= 5 else random.integers(width, size=ROWS)
            for number, width in enumerate(WIDTHS)
        ]
        leaning = (codes[0] + codes[5]) / 7
        labels = (len(self.errors) * random.beta(0.3 + 2 * leaning, 2.3 - 2 * leaning, ROWS)).astype(np.int32)
        evenly = random.integers(len(self.errors), size=ROWS, dtype=np.int32)
        labels = labels.clip(max=len(self.errors) - 1) if self.mix else evenly
        chances = np.take(self.errors, labels)
        if self.planted is not None:
            chances[(codes[0] == 0) & (codes[1] == 0)] = self.planted
        columns = {
            f"c{n}": _text([f"v{k}" for k in range(WIDTHS[n])], cells) for n, cells in enumerate(codes)
        }
        if self.groups:
            columns["speaker"] = _text([f"s{k}" for k in range(count)], group)
        if self.weights:
            columns["weight"] = _text(["1", "2", "5", "20"], random.integers(4, size=ROWS))
        classes = tuple(map(str, range(len(self.errors))))
        return (
            Samples(classes, labels, columns=columns),
            chances,
            Ease(group, 1 / 3 if self.groups else 0, random),
        )

    def decided(
        self, samples: Samples, chances: Floats, ease: Floats, random: np.random.Generator
    ) -> Samples:
        classes = len(self.errors)
        slips = (ease < ndtri(chances)) * random.integers(1, classes, size=ROWS)
        return replace(samples, predictions=((samples.labels + slips) % classes).astype(np.int32))


@dataclass(frozen=True)
class Ease:
    """Each call gives a unit normal for each row, of whose variance this `share` is its group's."""

    group: np.ndarray
    share: float
    random: np.random.Generator

    def __call__(self) -> Floats:
        of_group, of_row = self.random.standard_normal((2, ROWS))
        return np.asarray(self.share**0.5 * of_group[self.group] + (1 - self.share) ** 0.5 * of_row)


class WeakClassWorld(World):
    def _search(self, random: np.random.Generator) -> list[Where]:
        samples, chances, ease = self.draw(random)
        run = self.run()
        evidence = decide(run, self.decided(samples, chances, ease(), random))
        name = clearly_weak_class(evidence, task_of(run).scorecard(evidence))
        return [] if name is None else [Where(name)]


class TaggingWorld(World):
    """A multi-label run. `errors` is each label's chance to be missed. Their mix varies by column."""

    def run(self) -> Run:
        return replace(super().run(), criteria=Criteria(multi_label=True))

    def decided(
        self, samples: Samples, chances: Floats, ease: Floats, random: np.random.Generator
    ) -> Samples:
        shape = ROWS, len(self.errors)
        truth = random.random(shape) < 0.15 + 0.6 * np.eye(shape[1])[samples.labels]
        slips = 0.6 * ease[:, None] + 0.8 * random.standard_normal(shape)
        wrong = slips < ndtri(np.where(truth, self.errors, 0.03))
        return replace(samples, labels=truth, predictions=truth ^ wrong)


def _text(values: Sequence[str], codes: np.ndarray) -> pa.ChunkedArray:
    return pa.chunked_array([pa.array(values).take(codes)])


_UNEVEN, _FIVE = (0.03, 0.25), (0.03, 0.06, 0.1, 0.15, 0.3)
SPOTS = (
    World("noise"),
    World("noise, five columns named", named=True),
    World("class mix varies by column", _UNEVEN, mix=True),
    World("five classes, mix varies", _FIVE, mix=True),
    TaggingWorld("five labels, mix varies", _FIVE, mix=True),
    World("40 groups", groups=40),
    World("200 groups, mix varies", _UNEVEN, mix=True, groups=200),
    World("uneven weights", weights=True),
    WeakClassWorld("weakest of five equal classes", (0.1,) * 5),
    World("a pair rises from 10% to 25%", planted=0.25, target=0.9),
    World("the same, five classes", (0.1,) * 5, planted=0.25, target=0.9),
    World("the same, 200 groups", planted=0.25, groups=200),
)
REGRESSIONS = (
    World("equal models", before=(0.1, 0.1)),
    World("an even loss, 10% to 13%", (0.13, 0.13), before=(0.1, 0.1)),
    World("one class loses, mix varies", (0.03, 0.35), mix=True, before=_UNEVEN),
    World("equal models, 40 groups", groups=40, before=(0.1, 0.1)),
    World("an even loss, 200 groups", (0.13, 0.13), groups=200, before=(0.1, 0.1)),
    World("a pair rises from 10% to 25%", planted=0.25, before=(0.1, 0.1)),
    World("a pair rises from 10% to 35%", planted=0.35, before=(0.1, 0.1), target=0.9),
)


def run_worlds(worlds: Sequence[World], trials: int, seed: int) -> tuple[str, bool]:
    """The table, and whether no target is missed by more than two standard errors of the simulation."""
    rows, met = [], True
    for world in worlds:
        random = np.random.default_rng([seed, zlib.crc32(world.name.encode())])
        share = sum(world.trial(random) for _ in range(trials)) / trials
        is_false = world.planted is None
        target = 0.05 if is_false else world.target
        leeway = 2 * (target * (1 - target) / trials) ** 0.5
        met &= share <= target + leeway if is_false else share >= target - leeway
        rows.append(
            [world.name, "a false finding" if is_false else "the pair is first", f"{100 * share:.1f}"]
        )
    return markdown("The search", ["data", "outcome", "%"], rows), met
