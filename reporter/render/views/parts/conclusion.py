"""A comparison's conclusion in a sentence or a cell, for the reports that tell of several."""

from collections.abc import Iterable, Iterator, Sequence

from reporter.analysis.comparison.changes import Change
from reporter.analysis.judgement.blockers import CHECKS
from reporter.analysis.judgement.conclusion import Conclusion
from reporter.analysis.judgement.decision import ShipDecision
from reporter.render.tables import Cell
from reporter.render.text import capitalised, shortened
from reporter.render.views.base import names_in
from reporter.render.views.parts import values
from reporter.render.views.parts.checks import DecisionWording
from reporter.render.words import Words

REGRESSIONS_IN_WORDS = 2
_REGRESSIONS_ON_PAGE_ONE = 3
_TOLD_ALREADY = {
    "worse",
    "inconclusive",
    "untested",
    "regressions",
    "unconfirmed_regressions",
    "reported",
    "harm_unknown",
}


def change_clause(change: Change, words: Words) -> str:
    """A regression in words: where, and from what to what."""
    old, new = words.values(change.metric, (change.baseline, change.candidate), change.samples)
    scope = "overall" if change.where.label is None else "slice" if change.where.slice_column else "class"
    moved = words(f"compare.worse_{change.metric}", old=old, new=new)
    return words(f"compare.in_{scope}", place=words.place(change.where), moved=moved)


def regressions_sentence(regressions: Sequence[Change], words: Words) -> str:
    clauses = words("join.clauses").join(change_clause(c, words) for c in regressions[:REGRESSIONS_IN_WORDS])
    key = "compare.regressions_many" if len(regressions) > REGRESSIONS_IN_WORDS else "compare.regressions"
    return words(key, count=len(regressions), clauses=clauses)


def regression_sentences(regressions: Sequence[Change], words: Words) -> Iterator[str]:
    """A sentence for each of the largest regressions, for where their number has been given."""
    for change in regressions[:_REGRESSIONS_ON_PAGE_ONE]:
        yield capitalised(change_clause(change, words)) + words("join.stop")
    if len(regressions) > _REGRESSIONS_ON_PAGE_ONE:
        yield words("page_one.more_places", count=len(regressions) - _REGRESSIONS_ON_PAGE_ONE)


def unconfirmed_sentence(changes: Sequence[Change], words: Words) -> str:
    clauses = (change_clause(change, words) for change in changes[:REGRESSIONS_IN_WORDS])
    return words("compare.unconfirmed", clauses=words("join.clauses").join(clauses))


def movement(conclusion: Conclusion, key: str, words: Words) -> str:
    delta, samples = conclusion.deltas[key], conclusion.samples
    assert delta.delta is not None and delta.difference is not None
    low, high = delta.difference.low, delta.difference.high
    span = words.change_range(key, low, high, samples)
    if delta.verdict != "inconclusive":
        near, far = (words.size(key, end, samples, unit=None) for end in sorted((low, high), key=abs))
        span = words("join.range", low=near, high=far)
    return words(
        "compare.rose" if delta.delta > 0 else "compare.fell" if delta.delta < 0 else "compare.level",
        metric=words.short(key),
        size=words.size(key, delta.delta, samples),
        span=span,
        old=words.value(key, delta.baseline, samples),
        new=words.value(key, delta.candidate, samples),
    )


def tone_of(decision: ShipDecision) -> str | None:
    blockers = set(decision.blockers)
    if decision.recommended:
        return "better"
    if "worse" in blockers:
        return "worse"
    return (
        "mixed"
        if blockers - {"inconclusive", "untested", "baseline_leads", "reported", "harm_unknown"}
        else None
    )


def title_of_conclusion(conclusion: Conclusion, old: str, new: str, words: Words) -> str:
    standing = "plain" if conclusion.rests_on_given_figures else conclusion.standing
    key, decision = f"compare.title_{standing}", conclusion.decision
    if conclusion.regressions and standing not in ("worse", "doubtful"):
        key += "_but"
    elif standing == "better" and not decision.recommended:
        key += "_yet_short" if decision.holds("no_harm") else "_yet_risky"
    return words(key, old=old, new=new, count=len(conclusion.regressions))


def _names(conclusion: Conclusion, words: Words) -> dict[str, str]:
    old, new = (words.short_name(run.name) for run in (conclusion.baseline, conclusion.candidate))
    return {"old": old, "new": new}


def _reservations(conclusion: Conclusion, words: Words) -> list[str]:
    """What stands in the way beside the verdict and the regressions, which have sentences of their own."""
    wording = DecisionWording(
        conclusion.decision, words, **_names(conclusion, words), primary=conclusion.primary
    )
    return [wording.sentence(each) for each in wording.told(*CHECKS) if each.code not in _TOLD_ALREADY]


def verdict_sentences(conclusion: Conclusion, role: str, words: Words) -> Iterator[str]:
    """A conclusion in sentences. `role` is what the other run is: previous, baseline or start."""
    names = _names(conclusion, words)
    both = {"new": names["new"], "old": words(f"standing.role_{role}", run=names["old"])}
    if conclusion.rests_on_given_figures:
        yield words("reported.against", **both)
        if conclusion.delta.delta is not None:
            yield values.movement(conclusion.primary, conclusion.delta, words)
    elif conclusion.standing != "untested":
        yield words(
            f"standing.{conclusion.standing}", **both, moved=movement(conclusion, conclusion.primary, words)
        )
    else:
        yield words("standing.untested", **both, metric=words.short(conclusion.primary))
        if key := conclusion.stand_in:
            verdict = conclusion.deltas[key].verdict
            yield words(f"compare.stand_in_{verdict}", **names, moved=movement(conclusion, key, words))
    if conclusion.regressions:
        yield regressions_sentence(conclusion.regressions, words.about(conclusion.candidate))
    if conclusion.unconfirmed:
        yield unconfirmed_sentence(conclusion.unconfirmed, words.about(conclusion.candidate))
    if conclusion.new_samples and conclusion.decision.holds("like_for_like"):
        yield words("standing.grown", shared=conclusion.samples, count=conclusion.new_samples)
    yield from _reservations(conclusion, words)
    if not conclusion.rests_on_given_figures:
        yield from values.worsened(conclusion.deltas, conclusion.primary, words)
    yield from about_seeds(conclusion, words)


def about_seeds(conclusion: Conclusion, words: Words) -> Iterator[str]:
    if conclusion.seeds:
        yield words("standing.seeds", names=shortened(words("join.list").join(conclusion.seeds)))


def harm_sentences(conclusion: Conclusion, words: Words) -> Iterator[str]:
    about = words.about(conclusion.candidate)
    yield from regression_sentences(conclusion.regressions, about)
    if conclusion.unconfirmed:
        yield unconfirmed_sentence(conclusion.unconfirmed, about)
    yield from values.worsened(conclusion.deltas, conclusion.primary, words)


def verdict_cell(conclusion: Conclusion | None, words: Words, link: str | None = None) -> Cell:
    """A conclusion in a cell. It is never a bare "better" for a run that should not be shipped."""
    if conclusion is None:
        return Cell()
    regressions, reservations = conclusion.regressions, _reservations(conclusion, words)
    standing = (
        "worse"
        if "worse" in conclusion.decision.blockers
        else "plain"
        if conclusion.rests_on_given_figures
        else conclusion.standing
    )
    parts = [words(f"compare.subject_{standing}", old=words.short_name(conclusion.baseline.name))]
    if regressions:
        parts.append(words("compare.subject_regressions", count=len(regressions)))
    if standing == "better" and not (regressions or conclusion.decision.recommended):
        parts.append(words("standing.not_ready"))
    details = [
        change_clause(change, words.about(conclusion.candidate)) for change in regressions[:1]
    ] or reservations[:1]
    return Cell(
        words("join.comma").join(parts), "".join(details), tone=tone_of(conclusion.decision), link=link
    )


def names_of(conclusions: Iterable[Conclusion]) -> Iterator[str]:
    """The runs and places that their sentences name."""
    for conclusion in conclusions:
        places = (each.where for each in (*conclusion.regressions, *conclusion.unconfirmed))
        yield from (conclusion.baseline.name, conclusion.candidate.name, *names_in(places))
