"""The tables of one run's report."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from reporter.analysis.evaluation import Evaluation
from reporter.measure.metrics.base import NOT_APPLICABLE
from reporter.measure.operating_points import OperatingPoint
from reporter.measure.scorecard import SliceResult
from reporter.measure.tasks import METRICS
from reporter.measure.thresholds import Threshold
from reporter.model.estimate import TOO_FEW, Estimate
from reporter.model.run import Delivery
from reporter.render import numbers
from reporter.render.tables import BarAxis, Cell, Column, Table, count_cell, value_cells
from reporter.render.targets import SamplesOf
from reporter.render.views.base import minute
from reporter.render.views.parts.grids import MOST_CLASSES_IN_A_GRID, class_label
from reporter.render.views.parts.page_one import for_one_decimal
from reporter.render.views.parts.values import metric_label
from reporter.render.views.tasks import presentation_of
from reporter.render.words import UNDEFINED, Words

_MOST_SLICES = 30
_WEAKEST_CLASSES = 10


def metrics_table(evaluation: Evaluation, keys: Sequence[str], title: str, words: Words) -> Table:
    card, task = evaluation.card, presentation_of(evaluation.run)
    columns = [
        Column(words("label.metric"), "text"),
        Column(words("label.value")),
        Column(words("label.interval")),
        Column(words("run.formula"), "formula", minor=True),
        Column(
            words("run.sum" if card.sampling.weights is None else "run.sum_weighted"), "formula", minor=True
        ),
    ]
    rows = [
        [
            Cell(metric_label(key, evaluation.run.criteria, words)),
            Cell(words.value(key, card.metrics[key].value, card.samples), tone="strong"),
            Cell(words.interval(key, card.metrics[key], card.samples), tone="muted"),
            *map(Cell, task.worked_sum(key, card, words) or (words.entries.get(f"metric.{key}.how", ""), "")),
        ]
        for key in keys
    ]
    return Table(title, columns, rows).without_empty_columns()


def classes_table(evaluation: Evaluation, words: Words) -> Table:
    card = evaluation.card
    if len(card.per_class) <= MOST_CLASSES_IN_A_GRID:
        return _classes_table(list(card.per_class), evaluation, words)
    names = card.weakest_classes()[:_WEAKEST_CLASSES]
    cut = words("run.classes_cut", shown=len(names), count=len(card.per_class))
    return replace(_classes_table(names, evaluation, words), footnote=cut)


def all_classes_table(evaluation: Evaluation, words: Words) -> Table:
    """Every class, where the first table shows only the weakest and they are not too many."""
    names = list(evaluation.card.per_class)
    if not MOST_CLASSES_IN_A_GRID < len(names) <= presentation_of(evaluation.run).most_classes_listed:
        return Table("", [], [])
    return replace(_classes_table(names, evaluation, words), title=words("run.all_classes"), note="")


def _classes_table(names: Sequence[str], evaluation: Evaluation, words: Words) -> Table:
    card, task = evaluation.card, presentation_of(evaluation.run)
    run, weakest, has_thresholds = evaluation.run, card.weakest_classes(), card.has_own_thresholds
    has_auc = any(result.metrics["auc"].value is not None for result in card.per_class.values())
    keys = [key for key in task.in_class_table if has_auc or METRICS[key].of_decisions]
    scores = [card.per_class[name].metrics["f1"] for name in names]
    axis = BarAxis.for_rates(end for estimate in scores for end in (estimate.low, estimate.high))
    columns = [
        Column(words("label.class"), "text"),
        Column(words("label.samples")),
        *([Column(words("label.threshold"))] if has_thresholds else []),
        *(Column(name, minor=True) for name in ("TP", "FP", "FN", "TN")),
        *(
            Column(words(f"metric.{key}.plain"), minor=key not in ("precision", "recall", "f1"))
            for key in keys
        ),
        Column("F1", "bar", axis.ends),
    ]
    flagged = card.weak_class if task.leads_with_classes and card.weak_class in weakest[:1] else None
    samples = for_one_decimal(card.samples)
    by_metric = [
        value_cells(key, [card.per_class[name].metrics[key].value for name in names], samples, words)
        for key in keys
    ]
    rows = []
    for name, f1, *metric_cells in zip(names, scores, *by_metric, strict=True):
        result, tone = card.per_class[name], "worse" if name == flagged else None
        label = class_label(name, run.criteria.positive, words)
        behind = (
            SamplesOf(run, actual=name, predicted=name),
            SamplesOf(run, added=name),
            SamplesOf(run, missed=name),
            None,
        )
        rows.append(
            [
                Cell(
                    label,
                    words("run.weakest") if tone else "",
                    tone=tone,
                    full_text=name if "…" in label else "",
                ),
                count_cell(result.counts.positives, SamplesOf(run, actual=name)),
                *([_threshold_cell(result.threshold)] if has_thresholds else []),
                *map(count_cell, result.counts, behind),
                *metric_cells,
                Cell(bar=axis.bar(f1.value, f1.low, f1.high, None), tone=tone),
            ]
        )
    return Table(words("run.classes"), columns, rows, words("run.classes_note"), sortable=True)


def _threshold_cell(threshold: Threshold | None) -> Cell:
    short = threshold.short if threshold else None
    return Cell(UNDEFINED if short is None else numbers.exact(short), order=short)


def slice_tables(evaluation: Evaluation, words: Words) -> list[Table]:
    by_column = groupby(evaluation.slices, lambda part: part.where.slice_column or "")
    return [_slice_table(column, list(parts), evaluation, words) for column, parts in by_column]


def _slice_table(column: str, parts: list[SliceResult], evaluation: Evaluation, words: Words) -> Table:
    card, (drawn, plain) = evaluation.card, presentation_of(evaluation.run).in_slices
    notes = []
    plain = (*plain, "cost")
    if len(parts) > _MOST_SLICES:
        notes.append(words("run.slices_cut", shown=_MOST_SLICES, count=len(parts)))
        ranking = presentation_of(evaluation.run).ranks_slices_by
        parts = sorted(parts, key=lambda part: _best_case(part.metrics[ranking]))[:_MOST_SLICES]

    def estimate(part: SliceResult, key: str) -> Estimate:
        lacking = part.counts is not None and not (part.counts.positives and part.counts.negatives)
        needs_both = METRICS[key].of_decisions and "positives" in METRICS[key].concerns
        return Estimate() if lacking and needs_both and key in plain else part.metrics.get(key, Estimate())

    drawn = tuple(key for key in drawn if card.metrics[key].reason not in NOT_APPLICABLE)
    if any(estimate(part, key).value is None for part in parts for key in drawn):
        notes.append(words("run.slices_one_class"))
    if any(part.borrows_class for part in parts):
        notes.append(words("run.slices_borrow"))
    if any(estimate(part, key).method == TOO_FEW for part in parts for key in drawn):
        notes.append(words("run.slices_too_few"))
    columns = [Column(words.called(column, 30), "text"), Column(words("label.samples"))]
    rows = [
        [
            Cell(
                words.slice_value(part.where),
                target=SamplesOf(evaluation.run).at(part.where),
            ),
            count_cell(part.samples),
        ]
        for part in parts
    ]

    def ends(keys: Sequence[str]) -> list[float | None]:
        drawable = (estimate(part, key) for part in parts for key in keys)
        return [end for each in drawable for end in (each.low, each.value, each.high)]

    for_rates = BarAxis.for_rates(ends([key for key in drawn if METRICS[key].bounds[1] <= 1]))
    for key in (*drawn, *plain):
        estimates = [estimate(part, key) for part in parts]
        if all(e.value is None for e in estimates):
            continue
        axis = for_rates if METRICS[key].bounds[1] <= 1 else BarAxis.for_numbers(ends([key]))
        columns.append(Column(words.heading(key)))
        cells = value_cells(key, [e.value for e in estimates], min(part.samples for part in parts) * 2, words)
        for row, cell, e in zip(rows, cells, estimates, strict=True):
            row.append(cell)
            if key in drawn:
                row.append(Cell(bar=axis.bar(e.value, e.low, e.high, card.metrics[key].value)))
        if key in drawn:
            columns.append(Column("", "bar", axis.ends))
    return Table(
        words("run.by_slice", column=words.called(column)),
        columns,
        rows,
        words("run.slices_note"),
        sortable=True,
        footnote=words.sentences(notes),
    )


def _best_case(estimate: Estimate) -> float:
    return estimate.high or estimate.value or 0


def operating_table(evaluation: Evaluation, words: Words) -> Table:
    points, samples = evaluation.details.operating_points, evaluation.card.samples
    keys = ["frr", "far", *(["fa_per_hour"] if evaluation.card.negative_hours else [])]
    keys += ["cost"] if evaluation.card.no_model else []
    columns = [
        Column(words("run.rule"), "word"),
        Column(words("label.threshold")),
        *(Column(name, minor=True) for name in ("TP", "FP", "FN", "TN")),
        *(Column(words("run.per_hour") if key == "fa_per_hour" else words.heading(key)) for key in keys),
        Column(words("run.noticed"), "prose", minor=True),
    ]
    by_metric = [
        value_cells(key, [point.metrics[key].value for point in points], samples, words) for key in keys
    ]
    rows = [
        [
            Cell(words.rule(point.threshold.rule) + (" †" if point.threshold.needed else "")),
            _threshold_cell(point.threshold),
            *map(count_cell, point.counts),
            *metric_cells,
            Cell(_noticed(point, words)),
        ]
        for point, *metric_cells in zip(points, *by_metric, strict=True)
    ]
    small = words("run.operating_small") if any(point.threshold.needed for point in points) else ""
    return Table(words("run.operating"), columns, rows, words("run.operating_note"), footnote=small)


def _noticed(point: OperatingPoint, words: Words) -> str:
    """What someone who uses the detector would notice."""

    def how_often(event: str, key: str) -> str:
        rate = point.metrics[key].value
        if not rate:
            return words(f"noticed.{event}_never")
        if rate > 0.25:
            return words(f"noticed.{event}_often", share=numbers.percent(rate, 1))
        return words(f"noticed.{event}", n=round(1 / rate))

    counts = point.counts
    if counts.tp + counts.fp == 0:
        return words("noticed.nothing")
    accepts = how_often("accepts", "far")
    if rate := point.metrics.get("fa_per_hour", Estimate()).value:
        times, hours = (float(f"{number:.2g}") for number in (rate, 1 / rate))
        if hours > 1:
            accepts = words("noticed.every", hours=numbers.brief(hours))
        else:
            accepts = words("noticed.hourly", n=numbers.brief(max(times, 1)), count=max(times, 1))
    return words("noticed.both", misses=how_often("misses", "frr"), accepts=accepts)


def deliveries_table(deliveries: Sequence[Delivery], words: Words) -> Table:
    columns = [Column(words(f"delivery.{name}"), "text") for name in ("when", "to", "outcome", "checksum")]
    rows = [
        [
            Cell(minute(delivery.sent_at)),
            Cell(delivery.recipient),
            Cell(words(f"delivery.{delivery.outcome}"), delivery.detail or ""),
            Cell(delivery.pdf_sha256[:12]),
        ]
        for delivery in deliveries
    ]
    return Table(words("delivery.title"), columns, rows)
