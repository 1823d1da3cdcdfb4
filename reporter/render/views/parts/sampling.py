"""Groups and weights in words."""

from reporter.analysis.evaluation import Evaluation
from reporter.measure.sampling import Groups
from reporter.measure.scorecard import Scorecard
from reporter.render import numbers
from reporter.render.tables import Cell, Column, Table, count_cell
from reporter.render.targets import SamplesOf
from reporter.render.text import shortened
from reporter.render.words import Words

# With fewer groups, a kind of group that is rare and very bad may well be missing from the test set.
_MANY_GROUPS = 100


def groups_text(groups: Groups, count: int, words: Words) -> str:
    """Such as "40 speakers"."""
    column = shortened(", ".join(groups.columns), 40)
    return words(f"groups.{groups.kind}", count=count, column=column)


def samples_text(card: Scorecard, words: Words) -> str:
    """Such as "37,720 trials from 40 speakers"."""
    groups = card.sampling.groups
    return f"{card.samples:,}" if groups is None else drawn_from(card.samples, groups, groups.count, words)


def drawn_from(samples: int, groups: Groups, count: int, words: Words) -> str:
    key = "groups.trials_from" if len(groups.codes) == 2 else "groups.samples_from"
    return words(key, samples=samples, groups=groups_text(groups, count, words))


def weight_facts(card: Scorecard, words: Words) -> list[tuple[str, str]]:
    column = card.sampling.weight_column
    return [] if column is None else [(words("label.weighted_by"), shortened(column, 40))]


def interval_note(card: Scorecard, words: Words) -> str:
    groups = card.sampling.groups
    if groups is None:
        return words("page_one.range_note")
    counted = groups_text(groups, groups.count, words)
    few = [words("groups.few_note")] if groups.count < _MANY_GROUPS else []
    return words.sentences((words("groups.headline_note", groups=counted), *few))


def terms(card: Scorecard) -> list[str]:
    """For the glossary."""
    return ["group"] * (card.sampling.groups is not None) + ["weight"] * (card.sampling.weights is not None)


def groups_table(evaluation: Evaluation, words: Words) -> Table:
    groups = evaluation.card.sampling.groups
    if groups is None:
        return Table("", [], [])

    def samples_of(name: str, *, errors: bool = False) -> SamplesOf | None:
        """A group's samples, if it is a value of one column, and not a part of it."""
        run = evaluation.run
        is_a_value = bool(name) and len(groups.columns) == 1 and run.criteria.group_pattern is None
        return SamplesOf(run, ((groups.columns[0], name),), errors=errors) if is_a_value else None

    columns = [
        Column(shortened(", ".join(groups.columns), 30), "text"),
        *(
            Column(words(key))
            for key in ("label.samples", "groups.errors", "figure.error_rate", "groups.share")
        ),
    ]
    rows = [
        [
            Cell(shortened(own.name, 44), target=samples_of(own.name)),
            count_cell(own.samples),
            count_cell(own.errors, samples_of(own.name, errors=True)),
            Cell(numbers.percent(own.rate, 1000), order=own.rate),
            Cell(numbers.percent(own.share, 1000), order=own.share),
        ]
        for own in evaluation.worst_groups
    ]
    notes = [words("groups.table_note", shown=len(rows), groups=groups_text(groups, groups.count, words))]
    notes += [words("groups.trials_note")] * (len(groups.codes) == 2)
    return Table(words("groups.table"), columns, rows, words.sentences(notes), sortable=True)
