"""The samples behind a count: a page of them, or all as a file."""

import re
from dataclasses import fields as dataclass_fields
from dataclasses import replace

from flask import Response

from reporter.analysis.selection import Selected, Selection
from reporter.errors import InputError
from reporter.measure.disclosure import as_shown
from reporter.model.checks import several
from reporter.model.run import Run
from reporter.model.samples import Samples
from reporter.render.frames import selected_frame
from reporter.render.short_names import short_names
from reporter.render.targets import RunPair, SamplesOf
from reporter.render.text import shortened
from reporter.render.views.parts.grids import class_label
from reporter.render.views.served.samples import SamplesView
from reporter.render.words import Words
from reporter.web.downloads import download, table_file
from reporter.web.forms import Field, Fields, Form
from reporter.web.page_request import Pager, PageRequest
from reporter.web.parameters import JUDGING
from reporter.web.problems import RefusedError
from reporter.web.reports import name_of, names_of_pair

_SAMPLES_ON_A_PAGE = 50
_MOST_CELLS_IN_A_FILE = 10_000_000
_CELLS_IN_A_SMALL_RUN = 1_000_000
_MOST_CONDITIONS = 24
_CONDITION = re.compile(r"(?:^|[,\[])[^,\[=~]+[=~]")
_BYTES_ON_A_PAGE = 2_000_000
_MOST_CLASSES_OFFERED = 1000
_MOST_COLUMNS_OFFERED = 8


def samples(request: PageRequest) -> Response:
    query, archive, links = request.query, request.archive, request.links
    run = archive.store().find(query.needed("run"))
    baseline = query.get("baseline") and archive.workspace.find_near(query.get("baseline"), run.experiment)
    if (fixed := bool(query.get("fixed"))) and not baseline:
        raise InputError(
            "fixed=1 needs a baseline, since which the samples were fixed.", code="needed", option="baseline"
        )
    if not (run.is_reported or SamplesOf(run).exist):
        raise InputError(
            f"{run.path} was recorded from a table of counts, and has no samples to look at.",
            code="no_samples",
        )
    selection = Selection(**query.keywords(*(field.name for field in dataclass_fields(Selection))))
    _refuse_too_much(selection)
    selected = archive.selected(run, baseline, selection, query.keywords(*JUDGING), fixed=fixed)
    if query.get("format") == "csv":
        return _file(request, run, baseline, selected)

    style = request.style(run.experiment).about(run)
    words, pager = style.words, Pager.of(query, len(selected.rows), _page_size(selected.samples))
    listed = selected.page(pager.skipped, pager.last)
    media = request.media_of(run, ((each.now.id, each.now.columns.values()) for each in listed))
    old_name, new_name = names_of_pair(baseline, run) if baseline else ("", name_of(request, run))
    report_name = words("served.against", old=old_name, new=new_name) if baseline else new_name
    report = links(RunPair(baseline, run) if baseline else run) or links.here
    file_names = {medium.name for of_one in media for medium in of_one}
    view = SamplesView(selected, selection, listed, words, old_name, new_name, fixed, file_names)
    return request.page(
        "samples",
        style,
        request.navigation(run.experiment, (report_name, report)),
        remarks=view.reasons_for_other_counts([baseline, run] if baseline else [run], query.get("threshold")),
        samples=view,
        media=media,
        start=query.get("at"),
        pager=pager,
        form=Form(
            words("served.filter"),
            links.here,
            filters_of(request, run, selected, words),
            words("served.apply"),
        ),
        file=links.here.but(page=None, format="csv"),
        opposite=baseline and links.here.but(page=None, errors=None, fixed=not fixed),
    )


def _refuse_too_much(selection: Selection) -> None:
    """Each condition and each word takes a pass over the samples."""
    if sum(len(_CONDITION.findall(text)) for text in several(selection.where)) > _MOST_CONDITIONS:
        raise InputError(f"At most {_MOST_CONDITIONS} conditions can be given.", option="where")
    if len(selection.phrases) > _MOST_CONDITIONS:
        raise InputError(f"At most {_MOST_CONDITIONS} words can be sought.", option="text")


def _page_size(samples: Samples) -> int:
    """How many samples a page lists.

    It holds their texts whole, so it has fewer where those are very long.
    """
    row_bytes = sum(cells.nbytes for cells in samples.columns.values()) // max(1, len(samples))
    return max(1, min(_SAMPLES_ON_A_PAGE, _BYTES_ON_A_PAGE // (row_bytes or 1)))


def _file(request: PageRequest, run: Run, baseline: Run | None, selected: Selected) -> Response:
    samples = selected.samples
    width = 3 + len(samples.columns) + (0 if samples.probabilities is None else len(samples.classes))
    if (cells := width * len(selected.rows)) > _MOST_CELLS_IN_A_FILE:
        raise RefusedError("too_long_a_file", count=cells, most=_MOST_CELLS_IN_A_FILE)
    content = request.archive.queue.result(
        ("csv", run, selected.earlier and selected.earlier.run, request.query.texts),
        "large" if width * len(samples) > _CELLS_IN_A_SMALL_RUN else "small",
        lambda: table_file(selected_frame(replace(selected, samples=as_shown(samples))), "csv"),
        keep=lambda _: False,
    )
    subject = f"{run.experiment}-{run.name}" + (f"-vs-{baseline.name}" if baseline else "")
    return download(content, request.file_name(f"{subject}-samples", "run", "baseline"), "csv")


def filters_of(request: PageRequest, run: Run, selected: Selected, words: Words) -> list[Field]:
    fields, classes = Fields(request, words), selected.evidence.classes[:_MOST_CLASSES_OFFERED]
    names = {name: class_label(name, run.criteria.positive, words) for name in classes}
    # With one class to a sample, the first two say all that these could.
    mistakes = ("missed", "added") if run.criteria.multi_label else request.query.only("missed", "added")
    filters = []
    for name in ("actual", "predicted", *mistakes):
        filters += fields.select(name, names, "served.any")
    unplaced = list(request.query.get("where") or ())
    for column, values in list(request.archive.columns(run).facets.items())[:_MOST_COLUMNS_OFFERED]:
        forms = short_names(values, 40)
        choices = {f"{column}={value}": forms[value] or words("place.empty") for value in values}
        chosen = [text for text in unplaced if text in choices][:1]
        unplaced = [text for text in unplaced if text not in chosen]
        filters.append(
            Field("select", "where", shortened(column, 30), chosen, {"": words("served.any"), **choices})
        )
    hint = words("served.condition_hint")
    filters += [
        Field("text", "where", words("served.another_condition"), [text], hint=hint)
        for text in (*unplaced, "")
    ]
    return filters if request.query.get("baseline") else [*filters, *fields.switch("errors")]
