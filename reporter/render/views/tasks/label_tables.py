"""The tables that sum up more labels than a page can list."""

from itertools import zip_longest
from statistics import fmean

from reporter.measure.confusion import BinaryCounts
from reporter.measure.scorecard import ClassResult, Scorecard
from reporter.render import numbers
from reporter.render.tables import Cell, Column, Table, count_cell
from reporter.render.words import Words

# With this many labels or fewer, the table of labels says it all at a glance.
_FEW = 8
_LISTED = 8


def pooled(card: Scorecard, *, weighted: bool) -> BinaryCounts:
    """The counts of all labels together."""
    each = (label.totals if weighted and label.totals else label.counts for label in card.per_class.values())
    return BinaryCounts(*map(sum, zip(*each, strict=True)))


def by_frequency(card: Scorecard, words: Words) -> Table:
    """Results for the labels with 1 to 9 samples, 10 to 99, and so on. Rare ones sway a macro average."""
    bands: dict[int, list[ClassResult]] = {}
    for name in card.weakest_classes():
        bands.setdefault(len(str(card.per_class[name].counts.positives)), []).append(card.per_class[name])
    keys = "precision", "recall", "f1"
    columns = [
        Column(words("labels.samples_each"), "word"),
        Column(words("run.classes")),
        Column(words("labels.never")),
        *(Column(words(f"metric.{key}.plain")) for key in keys),
    ]
    rows = [
        [
            Cell(words("join.range", low=f"{10 ** (digits - 1):,}", high=f"{10**digits - 1:,}")),
            count_cell(len(labels)),
            count_cell(sum(not label.counts.tp for label in labels)),
            *(
                Cell(numbers.percent(fmean(label.metrics[key].value or 0 for label in labels), 999))
                for key in keys
            ),
        ]
        for digits, labels in sorted(bands.items(), reverse=True)
    ]
    is_telling = len(rows) > 1 and len(card.per_class) > _FEW
    return Table(
        words("labels.by_frequency"), columns, rows if is_telling else [], words("labels.by_frequency_note")
    )


def commonest_errors(card: Scorecard, words: Words) -> Table:
    """Two lists side by side: the labels most often missed, and those most often added."""

    def listed(errors: dict[str, tuple[float, float]]) -> list[list[Cell]]:
        names = sorted((name for name in errors if errors[name][0]), key=lambda name: -errors[name][0])
        return [
            [
                Cell(words.called(name, 36)),
                Cell(words("labels.of", part=errors[name][0], whole=errors[name][1])),
            ]
            for name in names[:_LISTED]
        ]

    counts = {name: label.counts for name, label in card.per_class.items()}
    missed = listed({name: (each.fn, each.positives) for name, each in counts.items()})
    added = listed({name: (each.fp, each.tp + each.fp) for name, each in counts.items()})
    columns = [
        Column(words(f"labels.{title}"), kind)
        for title, kind in (
            ("missed", "text"),
            ("times_missed", "number"),
            ("added", "text"),
            ("times_added", "number"),
        )
    ]
    rows = [[*left, *right] for left, right in zip_longest(missed, added, fillvalue=[Cell(), Cell()])]
    return Table(
        words("labels.commonest"), columns, rows if len(counts) > _FEW else [], words("labels.commonest_note")
    )
