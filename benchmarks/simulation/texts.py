"""The search of texts and of spans of numbers, and how well disputed labels find flipped ones."""

import zlib
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pyarrow as pa
from scipy.special import softmax

from benchmarks.simulation.search import ROWS, World
from benchmarks.simulation.tables import markdown
from reporter.analysis.comparison.sides import Side
from reporter.analysis.labels.review import review_labels
from reporter.analysis.search.regressions import find_regressions
from reporter.analysis.search.spots import find_error_places
from reporter.measure.tasks import decide, task_of
from reporter.model.estimate import Where
from reporter.model.run import Run
from reporter.model.samples import Samples

_TEXTS, _VOCABULARY = 3000, 2000


def _planted_word(is_chinese: bool) -> str:
    return "退款" if is_chinese else "refund"


@cache
def _corpus(is_chinese: bool) -> pa.ChunkedArray:
    """Words by Zipf's law, 4 to 40 in a text. One text in 25 has the word that may be planted."""
    random = np.random.default_rng(0)
    signs = list(map(chr, range(0x4E00, 0x4E00 + 600) if is_chinese else range(97, 123)))
    words = np.array(
        ["".join(random.choice(signs, 2 if is_chinese else 6)) for _ in range(_VOCABULARY)], object
    )
    chances = 1 / np.arange(1, _VOCABULARY + 1)
    drawn = words[random.choice(_VOCABULARY, (ROWS, 40), p=chances / chances.sum())]
    drawn[::25, 2] = _planted_word(is_chinese)
    gap = "" if is_chinese else " "
    return pa.chunked_array([[gap.join(row[: random.integers(4, 41)]) for row in drawn]])


@dataclass(frozen=True)
class TextWorld:
    """One design for the search of texts.

    `planted` is what raises the error rate: a word, the length of a text, or a column of numbers.
    With `topics`, a text's words tell its class, and the classes differ in how hard they are.
    """

    name: str
    errors: tuple[float, ...] = (0.1, 0.1)
    is_chinese: bool = False
    topics: bool = False
    groups: int = 0
    compared: bool = False
    planted: str | None = None
    target: float = 0.0

    def trial(self, random: np.random.Generator) -> tuple[bool, bool]:
        """Whether the planted place came first, or with none whether any did; and whether one was counted."""
        world = World("", self.errors, groups=self.groups)
        samples, _, ease = world.draw(random)
        texts = _corpus(self.is_chinese).take(random.permutation(ROWS))
        cells = texts[:_TEXTS].to_pylist()
        labels, kept = samples.labels.copy(), ("c0", "c1", "speaker")
        if self.topics:
            labels[:_TEXTS] = [zlib.crc32(text[:2].encode()) % len(self.errors) for text in cells]
        lengths = np.array(list(map(len, cells)))
        columns = {name: cells for name, cells in samples.columns.items() if name in kept} | {"text": texts}
        if self.planted == "chars":
            columns["chars"] = pa.chunked_array([list(map(str, map(len, columns.pop("text").to_pylist())))])
        samples, usual = replace(samples, labels=labels, columns=columns), np.take(self.errors, labels)
        chances = usual.copy()
        if self.planted == "text":
            chances[:_TEXTS][[_planted_word(self.is_chinese) in text for text in cells]] = 0.3
        elif self.planted:
            chances[:_TEXTS][lengths >= np.quantile(lengths, 0.4)] += 0.06
        run, shared, sides = world.run(), ease(), []
        for rates in (usual, chances):
            decided = world.decided(samples, rates, 0.8**0.5 * shared + 0.2**0.5 * ease(), random)
            decided = decided.take(np.arange(_TEXTS))
            sides.append((decided, decide(run, decided)))
        if self.compared:
            old, new = (Side(run, task_of(run).scorecard(side[1]), [], None, side) for side in sides)
            return self._is_hit([each.where for each in find_regressions(old, new, [])[0]]), False
        found = find_error_places(run, *sides[1], [], search=True)
        return self._is_hit([spot.where for spot in found.spots]), bool(found.sources)

    def _is_hit(self, places: list[Where]) -> bool:
        if not places or self.planted is None:
            return bool(places)
        is_word = _planted_word(self.is_chinese) in (places[0].label or "")
        return places[0].slice_column == self.planted and (self.planted != "text" or is_word)


_FIVE = (0.03, 0.06, 0.1, 0.15, 0.25)
WORLDS = (
    TextWorld("One run, English"),
    TextWorld("One run, Chinese", is_chinese=True),
    TextWorld("Five unequal classes, which the words tell", _FIVE, topics=True),
    TextWorld("Two equal models", compared=True),
    TextWorld("Two equal models, five classes, Chinese", _FIVE, is_chinese=True, topics=True, compared=True),
    TextWorld("Two equal models, 40 groups", groups=40, compared=True),
    TextWorld("A word, English", planted="text", target=0.7),
    TextWorld("A word, Chinese", is_chinese=True, planted="text", target=0.7),
    TextWorld("Long texts, in a comparison", compared=True, planted="length(text)", target=0.7),
    TextWorld("A span of numbers, in a comparison", compared=True, planted="chars", target=0.7),
)


def search_of_texts(trials: int, seed: int) -> tuple[str, bool]:
    """The table, and whether no target is missed by more than two standard errors of the simulation."""
    rows, met = [], True
    for world in WORLDS:
        random = np.random.default_rng([seed, zlib.crc32(world.name.encode())])
        found, counted = np.mean([world.trial(random) for _ in range(trials)], axis=0)
        target = world.target if world.planted else 0.05
        leeway = 2 * (target * (1 - target) / trials) ** 0.5
        met &= found >= target - leeway if world.planted else found <= target + leeway
        outcome = "it is first" if world.planted else "a false finding"
        rows.append(
            [world.name, outcome, f"{100 * found:.1f}", "" if world.compared else f"{100 * counted:.1f}"]
        )
    return markdown("The search of texts", ["data", "outcome", "%", "a source of errors, %"], rows), met


def _flips_at_the_top(random: np.random.Generator, models: int, *, votes: bool) -> float:
    """The share of flips in the first 100 disputed labels. 5% of 3,000 went to the next of ten classes."""
    truth = random.integers(10, size=_TEXTS, dtype=np.int32)
    labels = np.where(random.random(_TEXTS) < 0.05, (truth + 1) % 10, truth)
    shared = random.normal(size=(_TEXTS, 10)) + random.normal(3.6, 1, (_TEXTS, 1)) * np.eye(10)[truth]
    shared += 1.2 * np.eye(10)[(truth + 1) % 10]
    chances = {
        f"m{k}": softmax(1.5 * (shared + random.normal(size=shared.shape)), axis=1) for k in range(models)
    }
    plain = Samples(tuple("0123456789"), labels)

    def read(run: Run) -> Samples:
        if votes:
            return replace(plain, predictions=chances[run.name].argmax(axis=1).astype(np.int32))
        return replace(plain, probabilities=chances[run.name])

    runs = [replace(World("", (0.1,) * 10).run(), name=name) for name in chances]
    rows = [each.row - 1 for each in review_labels(runs, read, 100).suspects]
    return float(np.mean(labels[rows] != truth[rows]))


def flipped_labels(trials: int, seed: int) -> tuple[str, bool]:
    random = np.random.default_rng(seed)
    shares = {
        models: [
            np.mean([trial() for _ in range(trials)])
            for trial in (partial(_flips_at_the_top, random, models, votes=votes) for votes in (False, True))
        ]
        for models in (1, 3, 10)
    }
    rows = [[str(models), *(f"{100 * share:.0f}" for share in both)] for models, both in shares.items()]
    table = markdown("Flips among the first 100", ["runs", "by probabilities, %", "by votes, %"], rows)
    return table, bool(shares[10][0] > shares[1][0])


PARTS = {"texts": search_of_texts, "flipped-labels": flipped_labels}
