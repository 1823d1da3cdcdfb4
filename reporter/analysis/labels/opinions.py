"""What several runs say of each sample's label, summed one run at a time so that memory does not grow."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from reporter.measure.classification import MulticlassEvidence
from reporter.measure.detection import BinaryEvidence
from reporter.measure.evidence import Evidence
from reporter.measure.logits import sigmoid
from reporter.measure.tagging import MultilabelEvidence
from reporter.model.samples import Answers, Flags, Floats, Rows, Samples

_CELLS_IN_A_BLOCK = 2_000_000


@dataclass(frozen=True, eq=False)
class Disputes:
    """The disputed `rows`, and what the runs say of each. `suggested` is in terms of `classes`.

    A margin is the runs' mean probability of the label, less that of its strongest rival.
    """

    rows: Rows
    margins: Floats
    against: Rows
    runs: Rows
    classes: tuple[str, ...]
    suggested: Answers


class Opinions(ABC):
    """The sum of what some runs say of each label.

    `sureness` orders equal margins: how high each row stands among the runs' confident errors.
    """

    def __init__(self, size: int) -> None:
        self.sureness = np.zeros(size)
        self.with_probabilities = 0

    def add(self, evidence: Evidence, rows: Rows, places: Rows | slice) -> None:
        """Adds a run, whose `rows` are the samples at these `places`."""
        self._add(evidence, rows, places)
        if evidence.scores is not None and (wrong := np.flatnonzero(~evidence.correct)).size:
            standing = np.zeros(len(evidence))
            standing[evidence.by_confidence(wrong)] = np.linspace(1, 0, len(wrong), endpoint=False)
            self.sureness[places] += standing[rows]

    @abstractmethod
    def _add(self, evidence: Evidence, rows: Rows, places: Rows | slice) -> None: ...

    @abstractmethod
    def disputes(self) -> Disputes: ...


def opinions_on(samples: Samples, evidence: Evidence) -> Opinions:
    """Empty opinions on the labels of this run."""
    if isinstance(evidence, MultilabelEvidence):
        return _OnFlags(evidence.classes, evidence.truth, evidence.unknown)
    if isinstance(evidence, BinaryEvidence):
        return _OnDetection(evidence.classes, evidence.truth)
    return _OnClasses(samples.classes, samples.labels)


def _probabilities(evidence: Evidence) -> Floats | None:
    """The run's probabilities. None where the scores are of another kind, such as similarities."""
    if (scores := evidence.scores) is None or evidence.are_logits:
        return None if scores is None else sigmoid(scores)
    scores = scores if evidence.sign > 0 else 1 + scores
    # Several labels' probabilities need not sum to anything, so only their range can tell.
    are_shares = isinstance(evidence, MultilabelEvidence) and 0 <= scores.min() <= scores.max() <= 1
    return scores if evidence.are_probabilities or are_shares else None


def _codes(names: tuple[str, ...], classes: tuple[str, ...]) -> Rows:
    """Each name's place in `classes`, or -1."""
    code_of = {name: code for code, name in enumerate(classes)}
    return np.array([code_of.get(name, -1) for name in names])


class _OnClasses(Opinions):
    """Opinions on a multi-class run.

    Votes are kept sparse, as a run with thousands of classes seldom has a probability for each.
    """

    def __init__(self, classes: tuple[str, ...], labels: Rows) -> None:
        from scipy.sparse import csr_array

        super().__init__(len(labels))
        self._classes, self._labels = classes, labels
        self._runs, self._against = np.zeros((2, len(labels)), np.int32)
        self._votes = csr_array((len(labels), len(classes)), dtype=np.int32)
        self._sums: Floats | None = None

    def _add(self, evidence: Evidence, rows: Rows, places: Rows | slice) -> None:
        from scipy.sparse import csr_array

        assert isinstance(evidence, MulticlassEvidence)
        codes, every = _codes(evidence.classes, self._classes), np.arange(len(self._labels))
        said, answered = codes[evidence.predicted[rows]], ~evidence.lacks_answer[rows]
        self._runs[places] += answered
        self._against[places] += answered & (said != self._labels[places])
        if (probabilities := _probabilities(evidence)) is None:
            counted = answered & (said >= 0)
            cells = every[places][counted], said[counted]
            self._votes += csr_array((np.ones(len(cells[0]), np.int32), cells), self._votes.shape)
            return
        self.with_probabilities += 1
        if self._sums is None:
            self._sums = np.zeros(self._votes.shape, np.float32 if len(self._classes) > 100 else np.float64)
        if isinstance(places, slice) and evidence.classes == self._classes and evidence.unanswered is None:
            self._sums += probabilities
            return
        known = np.flatnonzero(codes[: probabilities.shape[1]] >= 0)
        self._sums[np.ix_(every[places][answered], codes[known])] += probabilities[
            np.ix_(rows[answered], known)
        ]

    def disputes(self) -> Disputes:
        rows = np.flatnonzero(self._against)
        margins, rivals = np.zeros(len(rows)), np.zeros(len(rows), np.int32)
        step = max(1, _CELLS_IN_A_BLOCK // len(self._classes))
        for block in (slice(start, start + step) for start in range(0, len(rows), step)):
            some = rows[block]
            totals = self._votes[some].toarray() + (0.0 if self._sums is None else self._sums[some])
            given = np.arange(len(some)), self._labels[some]
            of_label, totals[given] = totals[given], -1
            rivals[block] = totals.argmax(axis=1)
            # Answers that are no class of the test set speak for no rival.
            strongest = totals.max(axis=1)
            margins[block] = np.where(strongest > 0, (of_label - strongest) / self._runs[some], 1)
        kept = margins <= 0
        rows = rows[kept]
        return Disputes(
            rows, margins[kept], self._against[rows], self._runs[rows], self._classes, rivals[kept]
        )


class _OnFlags(Opinions):
    """Opinions on a multi-label run.

    Each label is a question of its own. A sample stands where its most doubtful label does.
    """

    def __init__(self, classes: tuple[str, ...], truth: Flags, unknown: Flags | None = None) -> None:
        super().__init__(len(truth))
        self._classes, self._truth, self._unknown = classes, truth, unknown
        self._runs, self._against = np.zeros((2, *truth.shape), np.int32)
        self._sums = np.zeros(truth.shape)

    def _add(self, evidence: Evidence, rows: Rows, places: Rows | slice) -> None:
        assert isinstance(evidence, MultilabelEvidence)
        codes = _codes(evidence.classes, self._classes)
        known = np.flatnonzero(codes >= 0)
        cells, theirs = np.ix_(np.arange(len(self._truth))[places], codes[known]), np.ix_(rows, known)
        given, probabilities = evidence.given[theirs], _probabilities(evidence)
        self.with_probabilities += probabilities is not None
        self._runs[cells] += 1
        self._against[cells] += given != self._truth[cells]
        self._sums[cells] += given if probabilities is None else probabilities[theirs]

    def disputes(self) -> Disputes:
        rows = np.flatnonzero(self._against.any(axis=1))
        truth, against, runs = self._truth[rows], self._against[rows], self._runs[rows]
        margins = np.where(truth, 1, -1) * (2 * self._sums[rows] / np.maximum(runs, 1) - 1)
        disputed = (against > 0) & (margins <= 0)
        if self._unknown is not None:
            disputed &= ~self._unknown[rows]
        kept = np.flatnonzero(disputed.any(axis=1))
        worst = kept, np.where(disputed, margins, np.inf)[kept].argmin(axis=1)
        suggested = (truth ^ disputed)[kept]
        return Disputes(rows[kept], margins[worst], against[worst], runs[worst], self._classes, suggested)


class _OnDetection(_OnFlags):
    """Opinions on a binary run, which has one flag: whether the sample is a positive."""

    def __init__(self, sides: tuple[str, ...], truth: Flags) -> None:
        super().__init__(sides, truth[:, None])

    def _add(self, evidence: Evidence, rows: Rows, places: Rows | slice) -> None:
        assert isinstance(evidence, BinaryEvidence)
        answered, accepted = ~evidence.lacks_answer[rows], evidence.accepted[rows]
        probabilities = _probabilities(evidence)
        self.with_probabilities += probabilities is not None
        self._runs[places, 0] += answered
        self._against[places, 0] += answered & (accepted != self._truth[places, 0])
        self._sums[places, 0] += answered * (accepted if probabilities is None else probabilities[rows])

    def disputes(self) -> Disputes:
        found = super().disputes()
        return replace(found, suggested=found.suggested[:, 0].astype(np.int32))
