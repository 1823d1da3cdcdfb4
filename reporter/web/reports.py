"""The pages that are reports: the same views as in a file, with tools above them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from flask import Response

from reporter.errors import InputError
from reporter.model.run import Run
from reporter.render.pages import render_html
from reporter.render.short_names import NAME_WIDTH, short_names
from reporter.render.targets import RunPair, SamplesOf
from reporter.render.text import width
from reporter.store.lookup import RunFilter
from reporter.web.addresses import Address
from reporter.web.downloads import download, pdf_of
from reporter.web.forms import Field, Fields, Form
from reporter.web.page_request import Link, PageRequest
from reporter.web.parameters import FILTERS, JUDGING
from reporter.web.problems import RefusedError
from reporter.web.served_archive import MOST_RUNS, ServedReport, is_whole
from reporter.workflows import browsing
from reporter.workflows.sending import draft

RUNS_OFFERED = 50
_NAME_ON_A_BUTTON = 28


@dataclass(frozen=True)
class Tools:
    """The buttons and forms above a report. `downloads` has an address for each form of it."""

    downloads: dict[str, Address]
    actions: Sequence[Link]
    forms: Sequence[Form]
    leads_to_samples: bool


def run(request: PageRequest) -> Response:
    query, archive, words = request.query, request.archive, request.words
    found = archive.store().find(query.needed("name"))
    report = archive.run(found, query.keywords(*JUDGING) | query.search)
    if file := report_file(request, report):
        return file
    forms, others = [], [other for other in _offered(request, found) if other.key != found.key]
    if others:
        earlier = (other for other in others if browsing.place_in_time(other) < browsing.place_in_time(found))
        choice = Fields(request, words).run("baseline", others, next(earlier, others[-1]))
        address = request.links.to("compare", found, candidate=found.path)
        forms.append(Form(words("served.compare_with"), address, choice, words("served.compare")))
    actions = [(words("served.errors"), request.links(SamplesOf(found, errors=True)))]
    return _page(request, report, actions=actions, forms=forms, name=name_of(request, found))


def compare(request: PageRequest) -> Response:
    query, archive, words, links = request.query, request.archive, request.words, request.links
    if not (query.get("baseline") or query.get("candidate")):
        if len(ticked := request.ticked_runs()) != 2:
            raise RefusedError("pick_two", count=len(ticked))
        address = links.to("compare", *ticked, baseline=ticked[0].path, candidate=ticked[1].path)
        rest = query.only("title", "detect", "format", "brief")
        return Response(status=303, headers={"Location": str(address.but(**rest))})
    old, new = (archive.store().find(query.needed(role)) for role in ("baseline", "candidate"))
    report = archive.comparison(old, new, query.keywords(*JUDGING, "metric", "detect") | query.search)
    if file := report_file(request, report, "baseline"):
        return file
    fields, offered = Fields(request, words), _offered(request, new)
    pair = [*fields.run("baseline", offered, old), *fields.run("candidate", offered, new)]
    old_name, new_name = names_of_pair(old, new)
    actions = [
        (words("served.report_of", run=old_name), links(old)),
        (words("served.report_of", run=new_name), links(new)),
    ]
    remarks, marked = [], browsing.baseline_of(archive.workspace, new.experiment)
    if marked and marked.key not in (old.key, new.key):
        marked_name = names_of_pair(marked, new)[0]
        remarks.append(words("served.not_the_baseline", old=old_name, new=new_name, baseline=marked_name))
        actions.insert(0, (words("served.against_baseline"), links(RunPair(marked, new))))
    return _page(
        request,
        report,
        actions=actions,
        remarks=remarks,
        forms=[Form(words("served.other_runs"), links.here, pair, words("served.compare"))],
        name=words("served.against", old=old_name, new=new_name),
    )


def name_of(request: PageRequest, run: Run) -> str:
    """A run's name, short but apart from those of its experiment's other runs."""
    others = _offered(request, run) if width(run.name) > NAME_WIDTH else []
    return short_names([each.name for each in (run, *others)])[run.name]


def names_of_pair(old: Run, new: Run) -> tuple[str, str]:
    """Short names that tell two runs apart, even if only their experiments differ."""
    names = (old.path, new.path) if old.name == new.name else (old.name, new.name)
    forms = short_names(names, _NAME_ON_A_BUTTON)
    return forms[names[0]], forms[names[1]]


def history(request: PageRequest) -> Response:
    query, store = request.query, request.archive.store()
    if (last := query.get("last") or MOST_RUNS) > MOST_RUNS:
        raise RefusedError("too_many_runs", count=last, most=MOST_RUNS)
    damaged: list[str] = []
    if request.choice.picks_runs:
        ticked = _ticked_in_one_experiment(request)
        runs, count, tags = ticked[-last:], len(ticked), list[str]()
    else:
        chosen = _filter_that_matches(request)
        runs, count = store.chosen(chosen, last=last, damaged=damaged), store.count(chosen)
        tags = list(chosen.tags)
    report = request.archive.history(
        runs, damaged, query.keywords(*JUDGING), query.get("metric"), query.search.get("search"), tags
    )
    if file := report_file(request, report):
        return file
    remarks = [request.words("served.history_cut", shown=last, count=count)] if count > last else []
    return _page(request, report, remarks=remarks)


def rank(request: PageRequest) -> Response:
    query, archive = request.query, request.archive
    if request.choice.picks_runs or (request.choice.ticks and not query.get("experiment")):
        if len(runs := _ticked_in_one_experiment(request)) < 2:
            raise RefusedError("pick_several", count=len(runs))
    else:
        damaged: list[str] = []
        runs = archive.all_runs(_filter_that_matches(request), MOST_RUNS, damaged)
        if damaged:  # no candidate is dropped in silence
            archive.store().find(damaged[0])
        if len(runs) == 1 and not query.get("baseline"):  # before it asks for a metric in vain
            raise InputError(
                f"A ranking takes two candidates, and {runs[0].path} is the only one.", code="one_run"
            )
    report = archive.ranking(
        runs,
        query.keywords(*JUDGING),
        by=query.get("by") or [],
        folds=bool(query.get("folds")),
        metric=query.get("metric"),
        better=query.get("better"),
        baseline=query.get("baseline"),
    )
    return report_file(request, report) or _page(request, report)


def _filter_that_matches(request: PageRequest) -> RunFilter:
    chosen = request.run_filter(request.query.needed("experiment"))
    if not request.archive.store().count(chosen):
        narrowest = next(iter(request.query.only(*FILTERS)), "")
        raise InputError(f"No run of {chosen.experiment} matches.", code="no_match", option=narrowest)
    return chosen


def _ticked_in_one_experiment(request: PageRequest) -> list[Run]:
    runs = request.ticked_runs()
    if other := next((run for run in runs if run.experiment != runs[-1].experiment), None):
        raise InputError(
            f"This report is of one experiment, and {other.path} is not in {runs[-1].experiment}.",
            code="experiments",
            option="run",
        )
    return runs


def adjustments(request: PageRequest, fields: Fields, runs: Sequence[Run]) -> list[Field]:
    """The fields of this page's report on these runs. They need no result, so a refusal has them too."""
    route, latest = request.query.route, runs[-1]
    if route == "rank":
        latest = next((each for each in reversed(runs) if not each.is_reported), latest)
    entry = request.archive.entry(latest)
    judging = [*fields.threshold(entry), *fields.costs(latest), *fields.slices(latest)]
    if route == "run":
        return judging
    # An older run may have a figure that the latest lacks.
    given = dict.fromkeys(name for each in reversed(runs) for name in each.values)
    offered = [*fields.metric(entry, given, tested=route != "history"), *judging]
    if route == "compare":
        return offered
    choosing = [] if request.choice.picks_runs else fields.filters(latest.experiment)
    if route == "history":
        return [*choosing, *fields.text("last", "20"), *offered]
    choosing += fields.select(
        "baseline", short_names([each.name for each in reversed(runs)], 40), "served.usual_baseline"
    )
    offered += fields.better()
    varied = [name for name in latest.params if len({str(each.params.get(name)) for each in runs}) > 1]
    if grouping := fields.ticks("by", varied[:20]):
        offered += [*grouping, *fields.switch("folds")]
    return [*choosing, *offered]


def _offered(request: PageRequest, run: Run) -> list[Run]:
    """The latest runs of its experiment, newest first, and the baseline."""
    runs = request.archive.store().chosen(RunFilter(run.experiment), last=RUNS_OFFERED, damaged=[])
    baseline = browsing.baseline_of(request.archive.workspace, run.experiment)
    return [*runs[::-1], *([baseline] if baseline and baseline not in runs else [])]


def report_file(request: PageRequest, report: ServedReport, *told: str) -> Response | None:
    """The report as a download, if one is asked for. Its own name tells the parameters that are `told`."""
    form = request.query.get("format") or "html"
    if form == "html":
        return None
    origin = replace(report.rendition.origin, name=request.file_name(report.rendition.origin.name, *told))
    rendition = replace(report.rendition, origin=origin, wording=request.wording)
    if form not in ("pdf", "eml"):
        return download(rendition.render(f".{form}"), origin.name, form)
    content = request.archive.queue.result(
        ("pdf", report.basis, request.wording),
        "pdf",
        lambda: pdf_of(rendition.view),
        lambda _: is_whole(rendition),
    )
    if form == "eml":
        content = draft(rendition.letter(None, content), (), (), origin.settings, origin.experiment)
    return download(content, origin.name, form)


def _page(
    request: PageRequest,
    report: ServedReport,
    *,
    actions: Sequence[tuple[str, Address | None]] = (),
    forms: Sequence[Form] = (),
    name: str = "",
    remarks: Sequence[str] = (),
) -> Response:
    """`name` ends the trail, on a page that is not one of its experiment's tabs."""
    here, view = request.links.here.but(format=None), replace(report.rendition, wording=request.wording).view
    words, fields = view.words, Fields(request, view.words)
    offered = [*adjustments(request, fields, report.runs), *fields.language()]
    offered.sort(key=lambda field: field.kind == "ticks")
    downloads = {form: here.but(format=form) for form in ("pdf", "eml", "md", "json")}
    if view.page_one and not request.wording.brief:
        downloads["brief"] = here.but(format="pdf", brief=True)
    tools = Tools(
        downloads,
        [(text, address) for text, address in actions if address],
        [*forms, Form(words("served.adjust"), here, offered, words("served.apply"))],
        bool(name) and all(SamplesOf(each).exist for each in report.runs),
    )
    page = render_html(
        view,
        navigation=request.navigation(report.rendition.origin.experiment, *([(name, here)] if name else [])),
        tools=tools,
        showing=request.showing(words),
        remarks=[*request.about_renaming(), *remarks],
        link_to=request.links,
    )
    return Response(page)
