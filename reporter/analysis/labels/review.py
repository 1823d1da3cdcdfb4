"""The samples whose label an experiment's runs dispute, the most doubtful first."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from reporter.analysis.amendments import about_amended_runs
from reporter.analysis.comparison.pairing import reordered_columns
from reporter.analysis.labels.opinions import Disputes, opinions_on
from reporter.errors import quoted_list
from reporter.measure.disclosure import id_names, shown_cells
from reporter.measure.evidence import Evidence
from reporter.measure.tasks import decide
from reporter.measure.unknown_labels import UNKNOWN_LABELS
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.model.samples import Rows, Samples, answer_texts

USUAL_LIMIT = 500
_COMMONEST = 8
_MOST_COLUMNS = 20


@dataclass(frozen=True)
class Suspect:
    """A sample whose label is disputed.

    `row` counts from 1. Of the `runs` that answered for it, `runs_against` gave another answer.
    In a multi-label run, `label` and `suggested` are whole sets, which differ in the `disputed` labels.
    """

    row: int
    id: str | None
    label: str
    suggested: str
    runs_against: int
    runs: int
    margin: float
    columns: dict[str, str]
    disputed: tuple[str, ...] = ()


@dataclass(frozen=True)
class LabelReview:
    """The disputed labels of one test set.

    The labels are those of the last of the `runs`. `suspects` are the first of the `disputed` samples.
    `commonest` has a label, its suggestion and their number; in a multi-label run, one of the two is empty.
    """

    runs: Sequence[Run]
    classes: tuple[str, ...]
    suspects: list[Suspect]
    disputed: int
    unanimous: int
    commonest: list[tuple[str, str, int]]
    with_probabilities: int
    notices: list[Notice]

    @property
    def latest(self) -> Run:
        return self.runs[-1]

    @property
    def dataset(self) -> str | None:
        return next((run.dataset for run in reversed(self.runs) if run.dataset), None)


def review_labels(runs: Sequence[Run], read: Callable[[Run], Samples], limit: int) -> LabelReview:
    """Finds the labels that the runs dispute.

    The runs are of one test set, oldest first. Beside the last, only one is in memory at a time.
    """
    latest, samples = runs[-1], read(runs[-1])
    evidence = _decided(latest, samples)
    opinions, unmatched = opinions_on(samples, evidence), []
    opinions.add(evidence, np.arange(len(samples)), slice(None))
    for run in runs[:-1]:
        theirs = read(run)
        if matched := _matched(theirs, samples):
            opinions.add(_decided(run, theirs), *matched)
        else:
            unmatched.append(run.name)
    found = opinions.disputes()
    order = np.lexsort((-opinions.sureness[found.rows], -found.against, found.margins.round(12)))
    used = [run for run in runs if run.name not in unmatched]
    notices = [Notice("labels_unmatched", {"runs": quoted_list(unmatched)})] if unmatched else []
    return LabelReview(
        used,
        samples.classes,
        _suspects(samples, found, order[:limit]),
        len(order),
        int(np.count_nonzero(found.against == found.runs)),
        _commonest(samples, found),
        opinions.with_probabilities,
        notices + about_amended_runs(used),
    )


def _decided(run: Run, samples: Samples) -> Evidence:
    """The run's decisions. Weights can move a fitted threshold; groups change none, and are slow to find."""
    from reporter.measure.sampling_columns import weights_of

    return decide(run, samples, weights_of(run, samples))


def _matched(theirs: Samples, latest: Samples) -> tuple[Rows, Rows | slice] | None:
    """Rows of another run, and their places in the latest. None where only a wrong order could match them."""
    from reporter.measure.text_columns import places_in

    if theirs.ids is None or latest.ids is None:
        rows = np.arange(min(len(theirs), len(latest)))
        if next(reordered_columns(theirs.take(rows), latest.take(rows)), None):
            return None
        return rows, slice(None) if len(theirs) == len(latest) else rows
    if theirs.ids.equals(latest.ids):
        return np.arange(len(theirs)), slice(None)
    places = places_in(theirs.ids, latest.ids)
    rows = np.flatnonzero(places >= 0)
    return rows, places[rows]


def _suspects(samples: Samples, found: Disputes, chosen: Rows) -> list[Suspect]:
    rows, suggested = found.rows[chosen], found.suggested[chosen]
    changed = suggested ^ samples.labels[rows] if suggested.ndim == 2 else [()] * len(rows)
    cells = shown_cells(samples, rows)
    kept = _telling_columns(cells)
    fields = (
        (rows + 1).tolist(),
        id_names(samples, rows),
        answer_texts(samples.classes, samples.labels[rows]),
        answer_texts(found.classes, suggested),
        found.against[chosen].tolist(),
        found.runs[chosen].tolist(),
        (found.margins[chosen].round(12) + 0.0).tolist(),
        [{name: each[name] for name in kept} for each in cells],
        [tuple(compress(found.classes, flags)) for flags in changed],
    )
    return list(map(Suspect, *fields))


def _telling_columns(cells: Sequence[dict[str, str]]) -> list[str]:
    """The columns to show. Those with most letters are first, as a text or file name is the sample itself."""
    names = [name for name in (cells[0] if cells else ()) if name != UNKNOWN_LABELS]
    texts = {name: "".join(each[name][:200] for each in cells) for name in names}
    return sorted(filter(texts.get, names), key=lambda name: -sum(map(str.isalpha, texts[name])))[
        :_MOST_COLUMNS
    ]


def _commonest(samples: Samples, found: Disputes) -> list[tuple[str, str, int]]:
    labels, pairs = samples.labels[found.rows], Counter[tuple[str, str]]()
    if labels.ndim == 2:
        dropped, added = (labels & ~found.suggested).sum(axis=0), (found.suggested & ~labels).sum(axis=0)
        for name, lost, gained in zip(found.classes, dropped.tolist(), added.tolist(), strict=True):
            pairs.update({(name, ""): lost, ("", name): gained})
    else:
        texts = answer_texts(samples.classes, labels), answer_texts(found.classes, found.suggested)
        pairs.update(zip(*texts, strict=True))
    return [(*pair, count) for pair, count in pairs.most_common(_COMMONEST) if count]
