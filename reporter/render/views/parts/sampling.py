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
    """A number of groups, such as "40 speakers"."""
    column = shortened(", ".join(groups.columns), 40)
    return words(f"groups.{groups.kind}", count=count, column=column)


def samples_text(card: Scorecard, words: Words) -> str:
    """A test set's size, such as "37,720 trials from 40 speakers"."""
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
    """The glossary's terms for the groups and weights that a run has."""
    used = {"group": card.sampling.groups, "weight": card.sampling.weights}
    return [term for term, value in used.items() if value is not None]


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
            for key in ("label.samples", "groups.errors", "chart.error_rate", "groups.share")
        ),
    ]
    rows = [
        [
            Cell(shortened(group.name, 44), target=samples_of(group.name)),
            count_cell(group.samples),
            count_cell(group.errors, samples_of(group.name, errors=True)),
            Cell(numbers.percent(group.rate, 1000), order=group.rate),
            Cell(numbers.percent(group.share, 1000), order=group.share),
        ]
        for group in evaluation.worst_groups
    ]
    notes = [words("groups.table_note", shown=len(rows), groups=groups_text(groups, groups.count, words))]
    if len(groups.codes) == 2:
        notes.append(words("groups.trials_note"))
    return Table(words("groups.table"), columns, rows, words.sentences(notes), sortable=True)
