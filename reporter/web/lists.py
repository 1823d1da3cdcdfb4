"""The front page, and the table of runs."""

from collections.abc import Iterable

from flask import Response

from reporter.errors import GoneError, InputError, NoArchiveError
from reporter.render.views.archive.listing import headline_keys, own_keys
from reporter.render.views.served.browsing import Card, card_of, card_of_trouble, runs_table
from reporter.render.words import Words
from reporter.store.database import DamageError
from reporter.web.forms import Field, Fields, Form
from reporter.web.problems import RefusedError
from reporter.web.visit import Pager, Visit
from reporter.workflows import browsing

_EXPERIMENTS_ON_A_PAGE = 12
_RUNS_ON_A_PAGE = 25


def front(visit: Visit) -> Response:
    try:
        sizes = visit.library.store().experiment_sizes()
    except NoArchiveError:
        sizes = {}
    pager = Pager.of(visit, len(sizes), _EXPERIMENTS_ON_A_PAGE)
    cards = [_card(visit, name, count) for name, count in list(sizes.items())[pager.skipped : pager.last]]
    return visit.page(
        "front",
        visit.style(),
        visit.navigation(None),
        cards=list(filter(None, cards)),
        pager=pager,
        runs=sum(sizes.values()),
    )


def _card(visit: Visit, experiment: str, count: int) -> Card | None:
    """One experiment's trouble does not hold back the verdicts on the others."""
    words = visit.style(experiment).words
    try:
        return card_of(visit.library.standing(experiment), count, words)
    except GoneError:
        return None
    except (DamageError, InputError) as error:
        return card_of_trouble(experiment, count, str(error), words)
    except RefusedError as refusal:
        return card_of_trouble(
            experiment, count, words(f"problem.{refusal.code}.advice", **refusal.numbers), words
        )


def runs(visit: Visit) -> Response:
    query, library, experiment = visit.query, visit.library, visit.query.get("experiment")
    style = visit.style(experiment)
    words, fields = style.words, Fields(visit, style.words)
    chosen = browsing.run_filter(experiment, query.get("tag"), query.get("since"), query.get("find") or "")
    pager = Pager.of(visit, library.store().count(chosen), _RUNS_ON_A_PAGE)
    listing = library.listing(chosen, query.get("sort"), pager.skipped, _RUNS_ON_A_PAGE)
    keys = headline_keys(listing.entries, listing.sorted_by)
    keys += own_keys([entry.run for entry in listing.entries], keys)
    narrowing = narrowing_fields(fields, keys, words)
    return visit.page(
        "runs",
        style,
        visit.navigation(experiment),
        experiment=experiment,
        listing=listing,
        notices=words.notices(listing.notices),
        table=runs_table(listing, keys, words, with_experiment=experiment is None),
        pager=pager,
        form=Form(words("served.narrow"), visit.links.here, narrowing, words("served.apply")),
        is_narrowed=bool(query.only("find", "tag", "since", "sort")),
        ticking=visit.links.to("compare", experiment=experiment),
    )


def narrowing_fields(fields: Fields, keys: Iterable[str], words: Words) -> list[Field]:
    return [
        *fields.text("find", "served.find", "v1 v6"),
        *fields.text("tag", "served.tag"),
        *fields.text("since", "served.since", "2026-03-01, 2w"),
        *fields.select("sort", "served.sort", {key: words.name(key) for key in keys}, "served.newest"),
    ]
