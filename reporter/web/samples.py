"""The samples behind a count: a page of them, or all as a file."""

from copy import copy
from dataclasses import replace

from flask import Response

from reporter.analysis.selection import Selected, Selection
from reporter.errors import InputError
from reporter.measure.disclosure import as_shown
from reporter.model.run import Run
from reporter.render.frames import selected_frame
from reporter.render.targets import RunPair, SamplesOf
from reporter.render.text import shortened
from reporter.render.views.parts.grids import class_label
from reporter.render.views.served.samples import SamplesView
from reporter.render.words import Words
from reporter.web.downloads import table_file
from reporter.web.forms import Field, Fields, Form
from reporter.web.parameters import JUDGING
from reporter.web.problems import RefusedError
from reporter.web.visit import Pager, Visit, download

_SAMPLES_ON_A_PAGE = 50
_MOST_CELLS_IN_A_FILE = 10_000_000
_CELLS_IN_A_SMALL_RUN = 1_000_000
_MOST_CONDITIONS = 24
_MOST_CLASSES_OFFERED = 1000
_MOST_COLUMNS_OFFERED = 8


def samples(visit: Visit) -> Response:
    query, library, links = visit.query, visit.library, visit.links
    run = library.store().find(query.needed("run"))
    baseline = query.get("baseline") and library.workspace.find_near(query.get("baseline"), run.experiment)
    if (fixed := bool(query.get("fixed"))) and not baseline:
        raise InputError("fixed=1 needs a baseline, since which the samples were fixed.")
    if not (run.is_reported or SamplesOf(run).exist):
        raise InputError(f"{run.path} was recorded from a table of counts, and has no samples to look at.")
    if sum(map("".join(query.get("where") or ()).count, "=~")) > _MOST_CONDITIONS:
        raise InputError(f"At most {_MOST_CONDITIONS} conditions can be given.")
    selection = Selection(**query.keywords("errors", "where", "actual", "predicted", "missed", "added"))
    selected = library.selected(run, baseline, selection, query.keywords(*JUDGING), fixed=fixed)
    if query.get("format") == "csv":
        return _file(visit, run, selected)

    style, pager = (
        visit.style(run.experiment).about(run),
        Pager.of(visit, len(selected.rows), _SAMPLES_ON_A_PAGE),
    )
    words, shown = style.words, selected.page(pager.skipped, pager.last)
    view = SamplesView(run, baseline, fixed, selection, len(selected.rows), shown, words)
    report = links(RunPair(baseline, run) if baseline else run) or links.here
    back = (
        words("served.against", old=shortened(baseline.name, 24), new=shortened(run.name, 24))
        if baseline
        else ""
    )
    return visit.page(
        "samples",
        style,
        visit.navigation(run.experiment, (back or shortened(run.name, 40), report)),
        samples=view,
        filtered_by=list(replace(view, words=_as_filters(words)).facts),
        media=[
            visit.media.named_by(each.now.id, each.now.columns.values()) if visit.media else []
            for each in shown
        ],
        pager=pager,
        form=Form(
            words("served.filter"), links.here, filters_of(visit, run, selected, words), words("served.apply")
        ),
        file=links.here.but(page=None, format="csv"),
        opposite=baseline and links.here.but(page=None, errors=None, fixed=not fixed),
    )


def _file(visit: Visit, run: Run, selected: Selected) -> Response:
    samples = selected.samples
    width = 3 + len(samples.columns) + (0 if samples.probabilities is None else len(samples.classes))
    if (cells := width * len(selected.rows)) > _MOST_CELLS_IN_A_FILE:
        raise RefusedError("too_long_a_file", count=cells, most=_MOST_CELLS_IN_A_FILE)
    content = visit.library.workshop.made(
        ("csv", run, selected.earlier and selected.earlier.run, visit.query.texts),
        "large" if width * len(samples) > _CELLS_IN_A_SMALL_RUN else "small",
        lambda: table_file(selected_frame(replace(selected, samples=as_shown(samples))), "csv"),
        keep=lambda _: False,
    )
    return download(content, f"{run.experiment}-{run.name}-samples", "csv")


def _as_filters(words: Words) -> Words:
    """The view names a filter as it heads a column, which in a multi-label run holds only the mistakes."""
    headings = {"confusion.actual": "actual", "confusion.predicted": "predicted", "label.where": "where"}
    own = copy(words)
    own.entries = words.entries | {key: words(f"samples.{name}") for key, name in headings.items()}
    return own


def filters_of(visit: Visit, run: Run, selected: Selected, words: Words) -> list[Field]:
    fields, classes = Fields(visit, words), selected.evidence.classes[:_MOST_CLASSES_OFFERED]
    names = {name: class_label(name, run.criteria.positive, words) for name in classes}
    # With one class to a sample, the first two say all that these could.
    mistakes = ("missed", "added") if run.criteria.multi_label else visit.query.only("missed", "added")
    filters = []
    for name in ("actual", "predicted", *mistakes):
        filters += fields.select(name, f"samples.{name}", names, "served.any")
    unplaced = list(visit.query.get("where") or ())
    for column, values in list(visit.library.facets(run).items())[:_MOST_COLUMNS_OFFERED]:
        choices = {f"{column}={value}": shortened(value or words("place.empty"), 40) for value in values}
        chosen = [text for text in unplaced if text in choices][:1]
        unplaced = [text for text in unplaced if text not in chosen]
        filters.append(
            Field("select", "where", shortened(column, 30), chosen, {"": words("served.any"), **choices})
        )
    hint = words("served.condition_hint")
    filters += [
        Field("text", "where", words("served.condition"), [text], hint=hint) for text in (*unplaced, "")
    ]
    return filters + (
        fields.switch("errors", "served.only_errors") if not visit.query.get("baseline") else []
    )
