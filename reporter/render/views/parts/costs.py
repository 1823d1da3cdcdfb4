"""Errors in the team's own units: so many alerts and misses among 10,000 cases, at such a cost."""

from collections.abc import Iterator, Sequence

from reporter.analysis.comparison.compare import Comparison
from reporter.analysis.evaluation import Evaluation
from reporter.measure.confusion import BinaryCounts
from reporter.measure.scorecard import Scorecard
from reporter.model.costs import FALSE_ACCEPT, MISS, classes_of
from reporter.model.criteria import Criteria
from reporter.model.estimate import Estimate
from reporter.render import numbers
from reporter.render.tables import Cell, Column, Table
from reporter.render.text import shortened
from reporter.render.views.parts.grids import class_label
from reporter.render.words import CASES, Words

_PRICES_IN_WORDS = 3


def is_priced(card: Scorecard) -> bool:
    """Whether the team has said what errors cost, or how common positives are in use."""
    return card.no_model is not None or (card.tally is not None and card.tally.has_usable_prevalence)


def assumptions(criteria: Criteria, card: Scorecard, words: Words) -> Iterator[str]:
    if card.tally is not None:
        count = numbers.amount(CASES * card.tally.expected_shares.positives)
        yield words("cost.as_tested" if criteria.prevalence is None else "cost.in_use", positives=count)
    prices = dict(criteria.costs)
    if MISS in prices:
        yield words(
            "cost.prices", miss=_price(prices[MISS], words), alarm=_price(prices[FALSE_ACCEPT], words)
        )
    elif prices:
        dearest = sorted(prices, key=prices.__getitem__, reverse=True)
        clauses = words.first(
            [_class_price(error, prices[error], card, words) for error in dearest], _PRICES_IN_WORDS
        )
        yield words("cost.class_prices", clauses=words("join.clauses").join(clauses), other=_price(1, words))


def _class_price(error: str, amount: float, card: Scorecard, words: Words) -> str:
    true, predicted = classes_of(error, card.confusion.classes)
    return words(
        "cost.class_price",
        true=words.called(true, 30),
        predicted=words.called(predicted, 30),
        price=_price(amount, words),
    )


def _price(amount: float, words: Words) -> str:
    return words.with_unit(f"{amount:,.10g}")


def run_ledger(evaluation: Evaluation, words: Words) -> Table:
    card, cheapest = evaluation.card, evaluation.cheaper_point
    rows = [_model_row(words("cost.this_model"), card, words, "strong", with_range=True)]
    if cheapest is not None:
        label = words("cost.at_cheapest")
        rows.append(_row(label, cheapest.expected_shares, cheapest.metrics["cost"], words, with_range=True))
    return _ledger([*rows, *_no_model_rows(evaluation.run.criteria, card, words)], words)


def comparison_ledger(comparison: Comparison, names: tuple[str, str], words: Words) -> Table:
    old, new = comparison.baseline, comparison.candidate
    rows = [_model_row(names[1], new.card, words, "strong"), _model_row(names[0], old.card, words)]
    return _ledger([*rows, *_no_model_rows(new.run.criteria, new.card, words)], words)


def _ledger(rows: Sequence[Sequence[Cell]], words: Words) -> Table:
    titles = (words(f"cost.{key}") for key in ("alerts", "false_alerts", "misses", "cost"))
    columns = [Column(words("cost.per_cases"), "text"), *map(Column, titles)]
    return Table("", columns, rows).without_empty_columns()


def _model_row(
    label: str, card: Scorecard, words: Words, tone: str | None = None, *, with_range: bool = False
) -> list[Cell]:
    shares = card.tally.expected_shares if card.tally else None
    return _row(label, shares, card.metrics.get("cost", Estimate()), words, tone, with_range=with_range)


def _no_model_rows(criteria: Criteria, card: Scorecard, words: Words) -> Iterator[list[Cell]]:
    if card.no_model is None:
        return
    answer, cost = card.no_model
    if card.tally is None:
        label, shares = words("cost.always", answer=class_label(answer, None, words)), None
    else:
        used = card.tally.expected_shares
        if answer == criteria.positive:
            label, shares = words("cost.always_yes"), BinaryCounts(used.positives, used.negatives, 0, 0)
        else:
            label, shares = words("cost.always_no"), BinaryCounts(0, 0, used.positives, used.negatives)
    yield _row(label, shares, Estimate(cost), words)


def _row(
    label: str,
    shares: BinaryCounts | None,
    cost: Estimate,
    words: Words,
    tone: str | None = None,
    *,
    with_range: bool = False,
) -> list[Cell]:
    cases = ["", "", ""]
    if shares is not None:
        cases = [numbers.amount(CASES * share) for share in (shares.tp + shares.fp, shares.fp, shares.fn)]
    amount = "" if cost.value is None else words.value("cost", cost.value, 0)
    likely = words.likely("cost", cost, 0) if with_range and amount else ""
    return [
        *(Cell(text, tone=tone) for text in (shortened(label, 60), *cases)),
        Cell(amount, likely, tone=tone),
    ]


def ledger_sentences(criteria: Criteria, card: Scorecard, words: Words) -> Iterator[str]:
    """The first and last rows of a ledger, for the forms that are text."""
    yield from assumptions(criteria, card, words)
    if card.tally is not None:
        shares = card.tally.expected_shares
        alerts, false, misses = (
            numbers.amount(CASES * each) for each in (shares.tp + shares.fp, shares.fp, shares.fn)
        )
        yield words("cost.would_raise", alerts=alerts, false=false, misses=misses)
    if card.no_model is not None:
        cost, without = (
            words.value("cost", each, 0) for each in (card.metrics["cost"].value, card.no_model.cost)
        )
        yield words("cost.would_cost", cost=cost, without=without)


def saving_sentences(comparison: Comparison, names: tuple[str, str], words: Words) -> Iterator[str]:
    """What the candidate saves, and at which prices the cheaper run stays the cheaper."""
    delta = comparison.deltas.get("cost")
    if delta is None or not delta.delta:
        return
    old, new = names
    size, found = words.size("cost", delta.delta, 0), delta.difference
    if found is None:
        yield words("cost.saves_untested" if delta.delta < 0 else "cost.adds_untested", new=new, size=size)
    elif delta.verdict == "inconclusive":
        saved, added = (words.size("cost", end, 0) for end in (found.low, found.high))
        yield words("cost.saving_unclear", new=new, saved=saved, added=added)
    else:
        low, high = (words.size("cost", end, 0) for end in sorted((found.low, found.high), key=abs))
        yield words("cost.saves" if delta.delta < 0 else "cost.adds", new=new, size=size, low=low, high=high)
    prices = comparison.winning_prices
    if prices is None or delta.verdict not in ("better", "worse"):
        return
    winner = new if delta.delta < 0 else old
    if prices.least_miss is not None:
        yield words("cost.wins_above", winner=winner, price=words.money(prices.least_miss))
    elif prices.most_miss is not None:
        yield words("cost.wins_below", winner=winner, price=words.money(prices.most_miss))
    else:
        yield words("cost.wins_always", winner=winner)
