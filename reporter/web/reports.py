"""The pages that are reports: the same views as in a file, with tools above them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from flask import Response

from reporter.errors import InputError
from reporter.model.run import Run
from reporter.render.pages import render_html
from reporter.render.targets import RunPair, SamplesOf
from reporter.render.text import shortened
from reporter.store.lookup import RunFilter
from reporter.web.addresses import Address
from reporter.web.downloads import pdf_of
from reporter.web.forms import Field, Fields, Form
from reporter.web.library import MOST_RUNS, Made, is_whole
from reporter.web.parameters import JUDGING
from reporter.web.problems import RefusedError
from reporter.web.visit import Link, Visit, download
from reporter.workflows import browsing
from reporter.workflows.sending import draft

RUNS_OFFERED = 50
_CHOICES = "metric", "better", "by", "folds", "tag", "since", "last", "detect", "search", "no-search", "title"
_CHANGES = *JUDGING, *_CHOICES


@dataclass(frozen=True)
class Tools:
    """`changes` are the options in the address, which `reset` leaves out."""

    downloads: dict[str, Address]
    actions: Sequence[Link]
    forms: Sequence[Form]
    changes: Sequence[tuple[str, str]]
    reset: Address
    remark: str
    leads_to_samples: bool


def run(visit: Visit) -> Response:
    query, library, words = visit.query, visit.library, visit.words
    found = library.store().find(query.needed("name"))
    made = library.run(found, query.keywords(*JUDGING) | query.search)
    if file := report_file(visit, made):
        return file
    fields = Fields(visit, words)
    own = adjustments(visit, fields, [found])
    forms = []
    if others := [other for other in _offered(visit, found) if other.key != found.key]:
        earlier = (other for other in others if _place(other) < _place(found))
        choice = fields.run("baseline", "label.baseline", others, next(earlier, others[-1]))
        address = visit.links.to("compare", candidate=found.path, **query.only(*JUDGING))
        forms.append(Form(words("served.compare_with"), address, choice, words("served.compare")))
    actions = [(words("served.errors"), visit.links(SamplesOf(found, errors=True)))]
    return _page(visit, made, own, actions=actions, forms=forms, trail=[_link(visit, found)])


def compare(visit: Visit) -> Response:
    query, library, words, links = visit.query, visit.library, visit.words, visit.links
    if not (query.get("baseline") or query.get("candidate")):
        if len(ticked := _ticked(visit)) != 2:
            raise RefusedError("pick_two", count=len(ticked))
        address = links.here.but(run=None, experiment=None, baseline=ticked[0].path, candidate=ticked[1].path)
        return Response(status=303, headers={"Location": str(address)})
    old, new = (library.store().find(query.needed(role)) for role in ("baseline", "candidate"))
    made = library.comparison(old, new, query.keywords(*JUDGING, "metric", "detect") | query.search)
    if file := report_file(visit, made):
        return file
    fields, offered = Fields(visit, words), _offered(visit, new)
    own = adjustments(visit, fields, [new])
    pair = fields.run("baseline", "label.baseline", offered, old)
    pair += fields.run("candidate", "label.candidate", offered, new)
    actions = [(words("served.report_of", run=shortened(each.name, 24)), links(each)) for each in (old, new)]
    names = {"old": shortened(old.name, 24), "new": shortened(new.name, 24)}
    return _page(
        visit,
        made,
        own,
        actions=actions,
        forms=[Form(words("served.other_runs"), links.here, pair, words("served.compare"))],
        trail=[(words("served.against", **names), links(RunPair(old, new)) or links.here)],
    )


def history(visit: Visit) -> Response:
    query, library, words = visit.query, visit.library, visit.words
    chosen = browsing.run_filter(query.needed("experiment"), query.get("tag"), query.get("since"))
    options, last = query.keywords(*JUDGING, "metric") | query.search, query.get("last") or MOST_RUNS
    made = library.history(chosen, last, options, is_judged_anew=bool(query.only(*JUDGING)))
    if file := report_file(visit, made):
        return file
    own = adjustments(visit, Fields(visit, words), made.runs)
    count = library.store().count(chosen)
    remark = words("served.history_cut", shown=last, count=count) if count > last else ""
    return _page(visit, made, own, remark=remark)


def rank(visit: Visit) -> Response:
    query, library, words = visit.query, visit.library, visit.words
    if query.get("run"):
        if len(runs := _ticked(visit)) < 2:
            raise RefusedError("pick_several", count=len(runs))
    else:
        damaged: list[str] = []
        chosen = browsing.run_filter(query.needed("experiment"), query.get("tag"), query.get("since"))
        runs = library.all_runs(chosen, MOST_RUNS, damaged)
        if damaged:  # no candidate is dropped in silence
            library.store().find(damaged[0])
        if not runs:
            raise InputError(f"No run of {chosen.experiment} matches. Widen since or tag.")
        if len(runs) == 1 and not query.get("baseline"):  # before it asks for a metric in vain
            raise InputError(f"A ranking takes two candidates, and {runs[0].path} is the only one.")
    by, folds = query.get("by") or [], bool(query.get("folds"))
    made = library.ranking(
        runs,
        query.keywords(*JUDGING),
        by=by,
        folds=folds,
        metric=query.get("metric"),
        better=query.get("better"),
        baseline=query.get("baseline"),
    )
    if file := report_file(visit, made):
        return file
    own = adjustments(visit, Fields(visit, words), runs)
    return _page(
        visit, made, own, remark=words("served.rank_ticked", count=len(runs)) if query.get("run") else ""
    )


def adjustments(visit: Visit, fields: Fields, runs: Sequence[Run]) -> list[Field]:
    """The fields of this page's report on these runs. They need no result, so a refusal has them too."""
    route, latest = visit.query.route, runs[-1]
    if route == "rank":
        latest = next((each for each in reversed(runs) if not each.is_reported), latest)
    entry = visit.library.entry(latest)
    judging = [*fields.threshold(entry), *fields.slices(latest)]
    if route == "run":
        return judging
    # An older run may have a figure that the latest lacks.
    given = dict.fromkeys(name for each in reversed(runs) for name in each.values)
    own = [*fields.metric(entry, given, tested=route != "history"), *fields.better(), *judging]
    if route == "history":
        own += fields.text("last", "served.last", "20")
        own += fields.text("since", "served.since", "2026-03-01, 2w")
    if route == "rank":
        names = {each.name: shortened(each.name, 40) for each in reversed(runs)}
        own += fields.select("baseline", "label.baseline", names, "served.runner_up")
        varied = [name for name in latest.params if len({str(each.params.get(name)) for each in runs}) > 1]
        if grouping := fields.ticks("by", "served.by", varied[:20]):
            own += [*grouping, *fields.switch("folds", "served.folds")]
    return own


def _place(run: Run) -> tuple[object, int]:
    return run.evaluated_at, run.key or 0


def _ticked(visit: Visit) -> list[Run]:
    """Oldest first."""
    found = map(visit.library.store().find, visit.query.get("run") or ())
    return sorted({run.key: run for run in found}.values(), key=_place)


def _offered(visit: Visit, run: Run) -> list[Run]:
    """The latest runs of its experiment, newest first, and the baseline."""
    runs = visit.library.store().chosen(RunFilter(run.experiment), last=RUNS_OFFERED, damaged=[])
    baseline = browsing.baseline_of(visit.library.workspace, run.experiment)
    return [*runs[::-1], *([baseline] if baseline and baseline not in runs else [])]


def _link(visit: Visit, run: Run) -> Link:
    return shortened(run.name, 40), visit.links(run) or visit.links.here


def report_file(visit: Visit, made: Made) -> Response | None:
    form = visit.query.get("format") or "html"
    if form == "html":
        return None
    rendition = replace(made.rendition, wording=visit.wording)
    origin = rendition.origin
    if form not in ("pdf", "eml"):
        return download(rendition.render(f".{form}"), origin.name, form)
    content = visit.library.workshop.made(
        ("pdf", made.basis, visit.wording),
        "pdf",
        lambda: pdf_of(rendition.view),
        lambda _: is_whole(rendition),
    )
    if form == "eml":
        content = draft(rendition.letter(None, content), (), (), origin.settings, origin.experiment)
    return download(content, origin.name, form)


def _page(
    visit: Visit,
    made: Made,
    fields: Sequence[Field],
    *,
    actions: Sequence[tuple[str, Address | None]] = (),
    forms: Sequence[Form] = (),
    trail: Sequence[Link] = (),
    remark: str = "",
) -> Response:
    words, here = visit.words, visit.links.here.but(format=None)
    view = replace(made.rendition, wording=visit.wording).view
    own = sorted([*fields, *Fields(visit, words).language()], key=lambda field: field.kind == "ticks")
    tools = Tools(
        {form: here.but(format=form) for form in ("pdf", "eml", "md", "json")},
        [(text, address) for text, address in actions if address],
        [*forms, Form(words("served.adjust"), here, own, words("served.apply"))],
        Address("", visit.query.only(*_CHANGES)).fields(),
        here.but(**dict.fromkeys(_CHANGES)),
        remark,
        bool(trail) and all(SamplesOf(each).exist for each in made.runs),
    )
    navigation = visit.navigation(made.rendition.origin.experiment, *trail)
    return Response(render_html(view, navigation=navigation, tools=tools, link_to=visit.links))
