"""Rankings of simulated candidates: is the best kept, do equals get a winner, and is a real lead found?"""

import math
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks.simulation.runs import correlated_with, run_of
from benchmarks.simulation.tables import markdown
from reporter.analysis.judgement.context import Context
from reporter.analysis.ranking.candidates import Entry
from reporter.analysis.ranking.rank import RankingBuilder
from reporter.measure.tasks import decide, task_of
from reporter.model.criteria import Criteria, ThresholdRule
from reporter.model.estimate import PartMetrics
from reporter.model.run import ParamValue
from reporter.model.samples import Floats, Rows, Samples

_ROWS = 1000
# The distance between the classes, at which 84% of the samples are decided rightly, and a lead of 4.3 points.
_SEPARATION, _LEAD = 2.0, 0.4
_KEPT, _FALSE_WINNERS = 0.95, 0.05
_FEATURES = 40

Output = tuple[dict[str, ParamValue], str | None, Samples]


def _texts(values: Rows) -> pa.ChunkedArray:
    return pa.chunked_array([pa.array(values).cast(pa.string())])


def _samples(labels: Rows, scores: Floats, **more: Any) -> Samples:
    return Samples(("0", "1"), labels.astype(np.int32), scores=scores, **more)


@dataclass(frozen=True)
class Field:
    """Recipes that are equally good, unless the first has a `lead`.

    Each seed's skill varies by `luck`, alike on every test set. A recipe's seeds err on similar samples,
    and the test sets are remixes of one set of clips.
    """

    name: str
    candidates: int
    seeds: int = 1
    test_sets: int = 1
    luck: float = 0.0
    speakers: int = 0
    rule: str = "0"
    metric: str = "accuracy"
    folds: int = 0

    def outputs(self, lead: float, random: np.random.Generator) -> Iterator[Output]:
        labels, speakers = random.integers(2, size=_ROWS), random.integers(self.speakers or 1, size=_ROWS)
        columns = {"speaker": _texts(speakers)} if self.speakers else {}

        def noise() -> Floats:
            of_rows = random.standard_normal(_ROWS)
            return (
                0.45 * random.standard_normal(self.speakers)[speakers] + 0.89 * of_rows
                if self.speakers
                else of_rows
            )

        clips = noise()
        for recipe in range(self.candidates):
            habits = 0.8 * clips + 0.6 * noise()
            remixes = [correlated_with(habits, 0.95, random) for _ in range(self.test_sets)]
            for seed in range(self.seeds):
                skill = _SEPARATION + lead * (recipe == 0) + self.luck * random.standard_normal()
                for place, remix in enumerate(remixes):
                    scores = (2 * labels - 1) * (skill / 2 + correlated_with(remix, 0.95, random))
                    yield (
                        {"recipe": recipe, "seed": seed},
                        f"set {place}",
                        _samples(labels, scores, columns=columns),
                    )

    def builder(self, lead: float, random: np.random.Generator) -> RankingBuilder:
        rule, groups = ThresholdRule.parse(self.rule), ("speaker",) if self.speakers else ()
        entries = []
        for number, (params, dataset, samples) in enumerate(self.outputs(lead, random)):
            run = run_of(samples, Criteria("1", threshold=rule, groups=groups))
            run = replace(
                run, name=str(number), params=params, dataset=dataset, test_set=str(params.get("fold"))
            )
            if self.folds:
                run = replace(run, source=replace(run.source, columns={"id": ("id",)}))
            # With only the one metric at hand, the ranking need not measure the others.
            figures = {self.metric: task_of(run).metrics[self.metric].estimate(decide(run, samples))}
            entries.append(
                Entry(run, partial(replace, samples), PartMetrics(len(samples), figures, self.rule))
            )
        return RankingBuilder(entries, Context(self.metric), ("recipe",), bool(self.folds))


class CrossValidation(Field):
    """Nearest-mean classifiers, really trained on the other folds. Each recipe has features of its own."""

    def outputs(self, lead: float, random: np.random.Generator) -> Iterator[Output]:
        labels, rows = random.integers(2, size=_ROWS), np.arange(_ROWS)
        shared = random.standard_normal((_ROWS, _FEATURES))
        for recipe in range(self.candidates):
            shift = (_SEPARATION + lead * (recipe == 0)) / math.sqrt(_FEATURES) * (labels - 0.5)
            features = correlated_with(shared, 0.8, random) + shift[:, None]
            for fold in range(self.folds):
                tested = rows % self.folds == fold
                low, high = (features[~tested & (labels == each)].mean(axis=0) for each in (0, 1))
                scores = (features[tested] - (low + high) / 2) @ (high - low)
                yield (
                    {"recipe": recipe, "fold": fold},
                    None,
                    _samples(labels[tested], scores, ids=_texts(rows[tested])),
                )


def _measure(field: Field, trials: int, seed: int) -> Counter[str]:
    """Counts each outcome.

    Among equals any may count as the best, and that is the case in which it is most often dropped.
    """
    random, counts = np.random.default_rng([seed, zlib.crc32(field.name.encode())]), Counter[str]()
    for _ in range(trials):
        equal, unequal = field.builder(0, random), field.builder(_LEAD, random)
        counts["kept"] += (
            next(each for each in equal.candidates if each.name == "0").overall.standing != "behind"
        )
        counts["false"] += equal.winner is not None
        counts["leads"] += unequal.candidates[0].name == "0"
        counts["wins"] += unequal.winner == "0"
    return counts


def run_fields(fields: Sequence[Field], trials: int, seed: int) -> tuple[str, bool]:
    rows, met = [], True
    leeway = 2 * math.sqrt(_KEPT * (1 - _KEPT) / trials)
    for field in fields:
        counts = _measure(field, trials, seed)
        met &= (
            counts["kept"] / trials >= _KEPT - leeway and counts["false"] / trials <= _FALSE_WINNERS + leeway
        )
        rows.append(
            [field.name, *(f"{100 * counts[key] / trials:.1f}" for key in ("kept", "false", "leads", "wins"))]
        )
    header = ["candidates", "best is kept", "equals get a winner", "a better one leads", "and wins"]
    return markdown("Rankings, in % of trials", header, rows), met


FIELDS: dict[str, list[Field]] = {
    "rank-runs": [
        Field("2 runs", 2),
        Field("5 runs", 5),
        Field("30 runs", 30),
        Field("5 runs, 40 speakers", 5, speakers=40),
    ],
    "rank-seeds": [
        Field("2 recipes, 3 seeds", 2, 3, luck=0.1),
        Field("2 recipes, 3 seeds, much luck", 2, 3, luck=0.4),
        Field("2 recipes, 5 seeds", 2, 5, luck=0.1),
        Field("2 recipes, 5 seeds, much luck", 2, 5, luck=0.4),
        Field("5 recipes, 3 seeds", 5, 3, luck=0.1),
        Field("2 recipes, 3 seeds, FRR at far=5%", 2, 3, luck=0.1, rule="far=0.05", metric="frr"),
    ],
    "rank-sets": [
        Field("2 models, 3 test sets", 2, 1, 3),
        Field("2 models, 3 test sets, 40 speakers", 2, 1, 3, speakers=40),
        Field("2 recipes, 3 seeds, 3 test sets", 2, 3, 3, luck=0.1),
        Field("2 recipes, 3 seeds, 3 test sets, much luck", 2, 3, 3, luck=0.4),
    ],
    "rank-folds": [
        CrossValidation("2 recipes, 5 folds", 2, folds=5),
        CrossValidation("2 recipes, 10 folds", 2, folds=10),
        CrossValidation("5 recipes, 5 folds", 5, folds=5),
    ],
}
PARTS = {name: partial(run_fields, fields) for name, fields in FIELDS.items()}
