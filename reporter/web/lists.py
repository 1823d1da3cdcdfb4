"""The front page, and the table of runs."""

from collections.abc import Iterable

from flask import Response

from reporter.analysis.listing import Listing
from reporter.errors import GoneError, InputError, NoArchiveError
from reporter.model.labels import folded, natural_key
from reporter.render.short_names import short_names
from reporter.render.views.parts.listed_runs import given_keys, headline_keys
from reporter.render.views.served.browsing import Card, card_of, card_of_trouble, runs_table
from reporter.render.words import Words
from reporter.store.database import DamageError
from reporter.web.forms import Field, Fields, Form
from reporter.web.page_request import Pager, PageRequest
from reporter.web.parameters import FILTERS
from reporter.web.problems import RefusedError

_EXPERIMENTS_ON_A_PAGE = 12
_RUNS_ON_A_PAGE = 25
_RUNS_FOUND = 10
_MOST_IN_THE_INDEX = 200
_MOST_SORT_KEYS = 100


def front(request: PageRequest) -> Response:
    """Where each experiment stands.

    A search keeps those with such a name, and lists the runs that it finds.
    """
    archive, find = request.archive, request.query.get("find") or ""
    try:
        sizes = archive.store().experiment_sizes()
    except NoArchiveError:
        sizes = {}
    names = [name for name in sizes if all(word in folded(name) for word in folded(find).split())]
    pager = Pager.of(request.query, len(names), _EXPERIMENTS_ON_A_PAGE)
    cards = [_card(request, name, sizes[name]) for name in names[pager.skipped : pager.last]]
    found, table = 0, None
    if find and sizes:
        chosen = request.run_filter(None)
        found, listing = archive.store().count(chosen), archive.search(chosen, _RUNS_FOUND)
        table = runs_table(listing, _keys_of(listing), request.words, with_experiment=True)
    return request.page(
        "front",
        request.style(),
        request.navigation(None),
        cards=list(filter(None, cards)),
        pager=pager,
        runs=sum(sizes.values()),
        find=find,
        found=found,
        runs_table=table,
        index=short_names(
            sorted(names, key=natural_key)[:_MOST_IN_THE_INDEX] if pager.after or pager.before else ()
        ),
    )


def _card(request: PageRequest, experiment: str, count: int) -> Card | None:
    """An experiment's card. Its trouble does not hold back the verdicts on the others."""
    style = request.style(experiment)
    words = style.words
    try:
        return card_of(request.archive.standing(experiment), count, style)
    except GoneError:
        return None
    except (DamageError, InputError) as error:
        return card_of_trouble(experiment, count, str(error), words)
    except RefusedError as refusal:
        return card_of_trouble(
            experiment, count, words(f"problem.{refusal.code}.advice", **refusal.numbers), words
        )


def runs(request: PageRequest) -> Response:
    query, archive, experiment = request.query, request.archive, request.query.get("experiment")
    style, chosen = request.style(experiment), request.run_filter(experiment)
    words, fields = style.words, Fields(request, style.words)
    pager = Pager.of(query, archive.store().count(chosen), _RUNS_ON_A_PAGE)
    listing = archive.listing(
        chosen, query.get("sort") if pager.count else None, pager.skipped, _RUNS_ON_A_PAGE
    )
    keys = _keys_of(listing)
    every_key = [key for entry in listing.entries for key in entry.metrics if entry.value(key) is not None]
    every_key = list(dict.fromkeys(every_key))
    narrowing = narrowing_fields(fields, experiment, [*keys, *every_key[:_MOST_SORT_KEYS]], words)
    on_this_page = {entry.run.path for entry in listing.entries}
    elsewhere = [tick for tick in request.choice.ticks if tick not in on_this_page]
    return request.page(
        "runs",
        style,
        request.navigation(experiment),
        experiment=experiment,
        listing=listing,
        notices=words.notices(listing.notices),
        runs_table=runs_table(listing, keys, words, with_experiment=experiment is None),
        sort=query.get("sort") or "@date",
        pager=pager,
        form=Form(
            words("served.narrow"), request.links.here.but(run=elsewhere), narrowing, words("served.apply")
        ),
        ticks=request.choice.ticks,
        is_narrowed=bool(query.only(*FILTERS)),
    )


def _keys_of(listing: Listing) -> list[str]:
    """The metrics that the table has a column for."""
    keys = headline_keys(listing.entries, listing.sorted_by)
    if "fa_per_hour" not in keys and any(entry.value("fa_per_hour") is not None for entry in listing.entries):
        keys.append("fa_per_hour")
    return keys + given_keys([entry.run for entry in listing.entries], keys)


def narrowing_fields(
    fields: Fields, experiment: str | None, keys: Iterable[str], words: Words
) -> list[Field]:
    orders = {"-@date": words("served.oldest"), "@name": words("served.by_name")}
    orders |= {key: words("served.best_first", metric=words.name(key)) for key in keys}
    for sort in fields.given("sort"):
        if sort not in orders:
            orders[sort] = words("served.by_column")
    return [*fields.filters(experiment), *fields.select("sort", orders, "served.newest")]
