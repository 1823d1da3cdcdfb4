"""What a search found, and where it looked."""

import shlex
from collections.abc import Iterator, Sequence

from reporter.analysis.search.columns import FEWEST_ROWS, Scope
from reporter.analysis.search.regressions import FoundRegression
from reporter.analysis.search.spots import WeakSpot
from reporter.measure.mistakes import Mistake
from reporter.model.estimate import length_column
from reporter.model.run import Run
from reporter.render import numbers
from reporter.render.tables import Cell, Column, Table, count_cell
from reporter.render.targets import SamplesOf
from reporter.render.text import capitalised, shortened
from reporter.render.words import Words

_MOST_NAMES = 12
_NAMES_IN_A_SENTENCE = 4
_LONGEST_IN_A_TIP = 80


def spot_clause(spot: WeakSpot, words: Words) -> str:
    """A weak spot against the rest, taken at the spot's mix of classes if the plain figure would mislead."""
    plain, fair = (spot.value - other for other in (spot.rest, spot.comparable))
    is_fair = fair != 0 and 0.75 <= plain / fair <= 1.33
    value, other = words.values(
        spot.metric, (spot.value, spot.rest if is_fair else spot.comparable), spot.samples
    )
    does = words(f"search.does_{spot.metric}", value=value)
    return words("search.against_rest" if is_fair else "search.against_like", does=does, other=other)


def spot_sentences(spots: Sequence[WeakSpot], scope: Scope | None, words: Words) -> Iterator[str]:
    if spots:
        place, clause = words.place(spots[0].where), spot_clause(spots[0], words)
        yield words(
            "search.weakest" if len(spots) == 1 else "search.clearest",
            place=place,
            clause=clause,
            count=len(spots),
        )
    elif scope and scope.places:
        yield words("search.no_spot", searched=searched_text(scope, words))


def _kept_columns(scope: Scope) -> list[str]:
    """The kept columns that were searched. A text stands for its length too."""
    lengths = set(map(length_column, scope.texts))
    return list(dict.fromkeys((*(name for name in scope.columns if name not in lengths), *scope.texts)))


def searched_text(scope: Scope, words: Words) -> str:
    parts = [words.called(name, 24) for name in scope.columns]
    parts += (words("texts.words_of", column=words.called(name, 24)) for name in scope.texts)
    names = words("join.list").join(parts)
    text = (
        names
        if len(parts) <= _NAMES_IN_A_SENTENCE
        else words("search.columns", count=len(_kept_columns(scope)))
    )
    if not scope.paired:
        return text
    return words(
        "search.with_pairs" if scope.paired == scope.columns else "search.with_some_pairs", columns=text
    )


def examples_cell(examples: Sequence[Mistake], words: Words) -> Cell:
    names = (shortened(each.id, 30) if each.id else words("search.row", row=each.row) for each in examples)
    return Cell(words("join.list").join(names), tone="muted")


def _tip(findings: Sequence[WeakSpot | FoundRegression], words: Words) -> str:
    label = findings[0].where.label if findings else None
    if label is None or len(label) > _LONGEST_IN_A_TIP:
        return ""
    return words("search.tip", where=shlex.quote(label), rule=f"{findings[0].metric}[{label}]")


def spots_table(run: Run, spots: Sequence[WeakSpot], words: Words) -> Table:
    columns = [
        Column(words("label.where"), "text"),
        Column(words("label.result"), "text"),
        Column(words("label.samples")),
        Column(words("groups.share")),
        Column(words("search.examples"), "text", minor=True),
    ]
    rows = [
        [
            Cell(
                words.place(spot.where),
                tone="strong",
                target=SamplesOf(run).counted_by(spot.metric, spot.where),
            ),
            Cell(capitalised(spot_clause(spot, words))),
            count_cell(spot.samples, SamplesOf(run).at(spot.where)),
            Cell(numbers.percent(spot.share, 1), order=spot.share),
            examples_cell(spot.examples, words),
        ]
        for spot in spots
    ]
    return Table(words("search.spots"), columns, rows, words("search.spots_note"))


def scope_table(scope: Scope | None, findings: Sequence[WeakSpot | FoundRegression], words: Words) -> Table:
    def listed(names: Sequence[str]) -> Cell:
        return Cell(words("join.list").join(words.first([words.called(n, 30) for n in names], _MOST_NAMES)))

    scope = scope or Scope()
    lines = {words("search.searched", count=scope.places): _kept_columns(scope)}
    lines[words("texts.searched")] = scope.texts
    if scope.paired != scope.columns:
        lines[words("search.only_paired")] = scope.paired
    for name, reason in scope.left_out.items():
        if name not in scope.personal:
            lines.setdefault(words(f"search.left_{reason}", rows=FEWEST_ROWS), []).append(name)
    lines[words("personal.columns")] = scope.personal
    rows = [[listed(names), Cell(label, tone="muted")] for label, names in lines.items() if names]
    columns = [Column(words("search.column"), "text"), Column("", "text")]
    return Table(
        words("search.scope"),
        columns,
        rows,
        footnote=words.sentences(
            filter(None, ("" if scope.is_whole else words("search.cut_short"), _tip(findings, words)))
        ),
    )
