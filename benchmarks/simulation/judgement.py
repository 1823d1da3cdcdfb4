"""The whole judgement: how often equal models ship or fail the gate, and how often a clear gain ships."""

import math
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from benchmarks.simulation.runs import correlated_with, run_of
from benchmarks.simulation.tables import markdown
from reporter.analysis.gate import check_run
from reporter.analysis.judgement.context import Context
from reporter.analysis.judgement.judge import Judgement, judge
from reporter.analysis.rules import GateRules
from reporter.model.criteria import Criteria, ThresholdRule
from reporter.model.frames import Frames
from reporter.model.outline import RunOutline
from reporter.model.samples import Floats, Rows, Samples

_MOST_FALSE_ALARMS, _FEWEST_GAINS_SHIPPED = 0.05, 0.9
_SKILL, _CLEAR_GAIN = 2.2, 0.8
# F1 rises by 2.9 points, where its change has a standard error of 0.73.
_FOUR_STANDARD_ERRORS = 0.29
_FRAMES, _WINDOW = 120, 2


def _texts(codes: Rows | Floats) -> pa.ChunkedArray:
    return pa.chunked_array([pa.array(codes).cast(pa.string())])


@dataclass(frozen=True)
class Design:
    """Two models whose noise correlates at 0.8, with a named slice and two more columns to search.

    With `speakers`, a share `by_speaker` of each model's noise is the speaker's, and so is the language:
    the rarest of them has a twentieth of the speakers.
    """

    name: str
    rows: int = 3000
    rule: str = "0"
    skill: float = _SKILL
    speakers: int = 0
    by_speaker: float = 0.1
    slices: tuple[str, ...] = ("noise",)
    weighted: bool = False
    classes: int = 2
    multi_label: bool = False
    burst: int = 1

    def criteria(self) -> Criteria:
        is_binary = self.classes == 2
        return Criteria(
            positive="1" if is_binary else None,
            threshold=ThresholdRule.parse(self.rule) if is_binary or self.multi_label else None,
            slices=self.slices,
            groups=("speaker",) if self.speakers else (),
            weight="weight" if self.weighted else None,
            multi_label=self.multi_label,
        )

    def pair(self, gain: float, random: np.random.Generator) -> list[Samples]:
        speakers = random.integers(self.speakers or self.rows, size=self.rows)
        columns = {
            "noise": random.integers(5, size=self.rows),
            "device": random.integers(3, size=self.rows),
            "language": np.digitize(speakers / (self.speakers or self.rows), [0.05, 0.2, 0.5]),
        }
        if self.speakers:
            columns["speaker"] = speakers
        width = 1 if self.classes == 2 else self.classes
        labels = random.integers(self.classes, size=self.rows).astype(np.int32)
        truth = labels[:, None] == (1 if width == 1 else np.arange(width))
        if self.multi_label:
            truth = random.random((self.rows, width)) < 0.15
        if self.weighted:
            columns["weight"] = np.where(labels == 1, 1, random.integers(1, 20, size=self.rows))
        texts = {name: _texts(codes) for name, codes in columns.items()}
        clips, voices = (random.standard_normal((count, width)) for count in (self.rows, speakers.max() + 1))
        share, both = self.by_speaker if self.speakers else 0.0, []
        for skill in (self.skill, self.skill + gain):
            of_clip, of_voice = (correlated_with(each, 0.8**0.5, random) for each in (clips, voices))
            noise = (1 - share) ** 0.5 * of_clip + share**0.5 * of_voice[speakers]
            scores = (2 * truth - 1) * (skill / 2 + noise)
            names = tuple(map(str, range(self.classes)))
            samples = Samples(names, truth if self.multi_label else labels, columns=texts)
            both.append(
                replace(samples, scores=scores[:, 0])
                if width == 1
                else replace(samples, probabilities=scores)
            )
        return both


class Stream(Design):
    """A design of streams, in which each false wake sets off a burst of a mean length `burst`."""

    def criteria(self) -> Criteria:
        return replace(super().criteria(), refractory=_WINDOW, negative_hours=self.rows / 20)

    def pair(self, gain: float, random: np.random.Generator) -> list[Samples]:
        both = []
        for samples in super().pair(gain, random):
            assert samples.scores is not None
            bursts = np.where(samples.labels == 0, random.geometric(1 / self.burst, self.rows), 1)
            places = np.arange(_FRAMES)
            fires = (places % (_WINDOW + 1) == 0) & (places < (_WINDOW + 1) * bursts[:, None])
            frames = np.where(fires, samples.scores[:, None], -9).astype(np.float32)
            both.append(replace(samples, frames=Frames(frames.ravel(), np.full(self.rows, _FRAMES))))
        return both


def _judged(criteria: Criteria, before: Samples, after: Samples, context: Context, key: int = 1) -> Judgement:
    old, new = replace(run_of(before, criteria), key=0), replace(run_of(after, criteria), key=key)
    return judge((old, before), (new, after), context)


def _passes(judgement: Judgement) -> bool:
    return check_run(GateRules(), judgement.comparison.candidate.run, judgement, judgement.decision).passed


def run_designs(designs: Sequence[Design], trials: int, seed: int) -> tuple[str, bool]:
    rows, met = [], True
    leeway = 2 * math.sqrt(_MOST_FALSE_ALARMS * (1 - _MOST_FALSE_ALARMS) / trials)
    for design in designs:
        random, counts = np.random.default_rng([seed, zlib.crc32(design.name.encode())]), Counter[str]()
        for _ in range(trials):
            for case, gain in (("equal", 0), ("better", _CLEAR_GAIN)):
                before, after = design.pair(gain, random)
                judgement = _judged(design.criteria(), before, after, Context(search=True))
                counts[f"{case} ships"] += judgement.decision.recommended
                counts[f"{case} fails"] += not _passes(judgement)
        shares = [
            counts[key] / trials for key in ("equal ships", "equal fails", "better ships", "better fails")
        ]
        met &= max(shares[:2]) <= _MOST_FALSE_ALARMS + leeway and shares[2] >= _FEWEST_GAINS_SHIPPED - leeway
        rows.append([design.name, *(f"{100 * share:.1f}" for share in shares)])
    header = [
        "design",
        "equal: ships",
        "equal: fails the gate",
        "clear gain: ships",
        "clear gain: fails the gate",
    ]
    return markdown("Judgements, in % of trials", header, rows), met


def run_tries(trials: int, seed: int) -> tuple[str, bool]:
    """Judges one model after another against one baseline."""
    random, design = np.random.default_rng(seed), Design("tries", rows=2000, slices=())
    counts, marks = Counter[tuple[str, int]](), (1, 5, 20)
    for _ in range(trials):
        labels, shared = (
            random.integers(2, size=design.rows).astype(np.int32),
            random.standard_normal(design.rows),
        )
        model = partial(_model, labels, shared, random)
        baseline, has_shipped = model(0), False
        when = run_of(baseline, Criteria()).evaluated_at
        for tries in range(1, marks[-1] + 1):
            outlines = (RunOutline(key, when, None, "", design.rows, str(key)) for key in range(tries + 1))
            ships = partial(_ships, design.criteria(), baseline, Context(runs=tuple(outlines)), tries)
            has_shipped = has_shipped or ships(model(0))
            if tries in marks:
                counts["any", tries] += has_shipped
                counts["found", tries] += ships(model(_FOUR_STANDARD_ERRORS))
    rows = [
        [str(tries), *(f"{100 * counts[key, tries] / trials:.1f}" for key in ("any", "found"))]
        for tries in marks
    ]
    header = ["tries", "any of the equal models has shipped", "a gain of four standard errors ships"]
    leeway = 2 * math.sqrt(_MOST_FALSE_ALARMS * (1 - _MOST_FALSE_ALARMS) / trials)
    return markdown("Tries, in % of trials", header, rows), counts["any", marks[-1]] / trials <= 0.08 + leeway


def _model(labels: Rows, shared: Floats, random: np.random.Generator, gain: float) -> Samples:
    scores = (2 * labels - 1) * ((_SKILL + gain) / 2 + correlated_with(shared, 0.8**0.5, random))
    return Samples(("0", "1"), labels, scores=scores)


def _ships(criteria: Criteria, baseline: Samples, context: Context, key: int, candidate: Samples) -> bool:
    return _judged(criteria, baseline, candidate, context, key).decision.recommended


DESIGNS: dict[str, list[Design]] = {
    "judge-binary": [
        Design("a fixed threshold"),
        Design("500 samples", rows=500),
        Design("threshold at the best F1", rule="f1"),
        Design("FRR at far=1%", rule="far=0.01", skill=3.2),
        Design("FRR at far=0.1%, 8,000 samples", rows=8000, rule="far=0.001", skill=3.6),
        Design("weights", weighted=True),
    ],
    "judge-speakers": [
        Design("60 speakers", speakers=60),
        Design("60 speakers, sliced by language", speakers=60, slices=("language",)),
        Design("40 speakers who differ much", speakers=40, by_speaker=0.3),
        Design("40 speakers who differ much, by language", speakers=40, by_speaker=0.3, slices=("language",)),
    ],
    "judge-tasks": [
        Design("5 classes", classes=5, skill=1.8),
        Design("30 classes", classes=30, skill=2.8),
        Design("10 labels", rows=1000, classes=10, multi_label=True, skill=3),
        Stream("a stream", rows=1000, skill=3),
        Stream("a stream whose false wakes come in bursts", rows=1000, skill=3, burst=8),
    ],
}
PARTS: dict[str, Callable[[int, int], tuple[str, bool]]] = {
    name: partial(run_designs, designs) for name, designs in DESIGNS.items()
} | {"judge-tries": run_tries}
