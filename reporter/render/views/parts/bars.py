"""Page one's chart of where a run is weak, or worse."""

from collections.abc import Sequence

from reporter.analysis.comparison.compare import Comparison
from reporter.analysis.evaluation import Evaluation
from reporter.measure.tasks import METRICS
from reporter.model.estimate import Where
from reporter.render.charts.axes import metric_axis
from reporter.render.charts.chart import BarRow, Bars
from reporter.render.text import capitalised
from reporter.render.words import Words

_MOST_BARS = 6


def weak_spot_bars(evaluation: Evaluation, words: Words) -> Bars | None:
    """The clearest weak spot beside the other values of its column, if that is a slice."""
    spot = next(iter(evaluation.weak_spots), None)
    if spot is None or all(part.where != spot.where for part in evaluation.slices):
        return None
    rows = [
        BarRow(
            words.slice_value(part.where),
            value,
            mark=words("run.weakest") if part.where == spot.where else "",
        )
        for part in evaluation.slices
        if part.where.slice_column == spot.where.slice_column
        and spot.metric in part.metrics
        and (value := part.metrics[spot.metric].value) is not None
    ]
    return _bars(spot.metric, spot.where, rows, words)


def class_bars(evaluation: Evaluation, words: Words) -> Bars | None:
    card = evaluation.card
    rows = [
        BarRow(
            words.called(name, 40), value, mark=words("page_one.weak_mark") if name == card.weak_class else ""
        )
        for name, result in card.per_class.items()
        if (value := result.metrics["recall"].value) is not None
    ]
    return _bars("recall", Where(""), rows, words)


def change_bars(comparison: Comparison, names: tuple[str, str], words: Words) -> Bars | None:
    """Bars of the largest regression among its like; or, with none, of the classes."""
    harms = [change for change in (*comparison.regressions, *comparison.unconfirmed) if change.where.label]
    first = next(iter(harms or (each for each in comparison.changes if each.where.class_name)), None)
    if first is None:
        return None
    if first not in comparison.changes:  # only the search found it, so it has no siblings
        whole = comparison.deltas.get(first.metric)
        if whole is None or whole.candidate is None:
            return None
        rows = [
            BarRow(words.place(first.where), first.candidate, first.baseline, words("verdict.worse")),
            BarRow(capitalised(words("place.overall")), whole.candidate, whole.baseline),
        ]
        return _bars(first.metric, Where(), rows, words, names)
    rows = [
        BarRow(
            words.called(change.where.class_name, 40)
            if change.where.class_name
            else words.slice_value(change.where),
            change.candidate,
            change.baseline,
            words("verdict.worse") if change.verdict == "worse" else "",
        )
        for change in comparison.changes
        if change.where.label
        and (change.metric, change.where.slice_column) == (first.metric, first.where.slice_column)
    ]
    return _bars(first.metric, first.where, rows, words, names)


def _bars(
    key: str, where: Where, rows: list[BarRow], words: Words, legend: Sequence[str] = ()
) -> Bars | None:
    """A chart of the rows that are marked, and then the weakest."""
    if len(rows) < 2:
        return None
    metric = METRICS[key]
    shown = sorted(rows, key=lambda row: (not row.mark, metric.gain(row.value)))[:_MOST_BARS]
    title = words.plain_name(key)
    if where.slice_column is not None:
        title = words("compare.by_slice", metric=title, column=words.called(where.slice_column, 30))
    elif where.class_name is not None:
        title = words("compare.by_class", metric=title)
    caption = [
        words("page_one.longer_is_better" if metric.higher_is_better else "page_one.shorter_is_better")
    ]
    if where.class_name is not None and key == "recall":
        caption.insert(0, words("page_one.class_recall"))
    elif key == "hamming_loss":  # the only one that the numbers above never explain
        caption.insert(0, words.gist(key))
    if len(shown) < len(rows):
        caption.append(words("page_one.bars_cut", shown=len(shown), count=len(rows)))
    longest = max(value for row in shown for value in (row.value, row.before or 0))
    return Bars(title, words.sentences(caption), metric_axis(key, "", 0, longest or 1, words), shown, legend)
