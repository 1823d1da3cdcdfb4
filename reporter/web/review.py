"""The page on which one reads or listens to the disputed samples, and picks the right class of each.

The choices stay in the browser, and leave it as a file for `amend`. The server only reads.
"""

from dataclasses import dataclass

from flask import Response

from reporter.analysis.labels.review import LabelReview, Suspect
from reporter.model.review import CORRECTED, NO_LABELS, TEST_SET
from reporter.model.samples import LABEL_SEPARATOR
from reporter.render.review_sheet import review_frame
from reporter.render.text import is_prose
from reporter.render.views.archive.labels import LabelsView, sample_name
from reporter.render.views.served.texts import SampleText
from reporter.render.words import Words
from reporter.web.downloads import download, table_file
from reporter.web.media import Medium
from reporter.web.page_request import Pager, PageRequest
from reporter.web.reports import report_file

_ON_A_PAGE = 20
_KEYS = 9


@dataclass(frozen=True)
class Option:
    """A class that the reviewer can pick.

    `mark` says why it stands out, and `is_label` that the sample has it now.
    """

    value: str
    mark: str = ""
    is_label: bool = False


@dataclass(frozen=True)
class Card:
    """One suspect. `options` each have a key, and the `others` are in a list."""

    suspect: Suspect
    name: str
    texts: list[tuple[str, SampleText]]
    details: list[tuple[str, SampleText]]
    media: list[Medium]
    options: list[Option]
    others: list[Option]


def labels(request: PageRequest) -> Response:
    query, links = request.query, request.links
    report = request.archive.labels(query.needed("experiment"), query.get("dataset"), query.get("limit"))
    review = report.rendition.result
    assert isinstance(review, LabelReview)
    latest, name = review.latest, request.file_name(report.rendition.origin.name)
    if (form := query.get("format")) in ("csv", "xlsx"):
        return download(table_file(review_frame(review), form), name, form)
    if file := report_file(request, report):
        return file
    style, pager = request.style(latest.experiment), Pager.of(query, len(review.suspects), _ON_A_PAGE)
    suspects = review.suspects[pager.skipped : pager.last]
    media = request.media_of(latest, ((each.id, each.columns.values()) for each in suspects))
    cards = [_card(review, *each, style.words) for each in zip(suspects, media, strict=True)]
    has_ids = any(each.id for each in review.suspects)
    return request.page(
        "review",
        style,
        request.navigation(latest.experiment),
        view=LabelsView(review, style),
        cards=cards,
        has_audio=any(medium.is_audio for card in cards for medium in card.media),
        pager=pager,
        files={form: links.here.but(page=None, format=form) for form in ("xlsx", "pdf")},
        several=latest.criteria.multi_label,
        sheet={
            # Not the fingerprint, which the first corrections would change under the reviewer's hands.
            "store": f"labels {[latest.experiment, review.dataset, latest.sample_count]}",
            "file": f"{name}-corrections.csv",
            "header": ["id" if has_ids else "row", "label", "suggested", CORRECTED, TEST_SET],
            "dataset": review.dataset or "",
            "none": NO_LABELS,
            "separator": LABEL_SEPARATOR,
        },
    )


def _card(review: LabelReview, suspect: Suspect, media: list[Medium], words: Words) -> Card:
    cells = {name: text for name, text in suspect.columns.items() if text}
    # With nothing else to go by, the longest column is the sample, however short it is.
    main = [name for name, text in cells.items() if is_prose(text)] or ([] if media else list(cells)[:1])
    options = _options(review, suspect, words)
    keyed = len(options) if len(options) <= _KEYS else max(2, sum(bool(each.mark) for each in options))
    return Card(
        suspect,
        sample_name(suspect, words),
        [(words.called(name, 30), SampleText.of(cells[name])) for name in main],
        [(words.called(name, 30), SampleText.of(text)) for name, text in cells.items() if name not in main],
        media,
        options[:keyed],
        options[keyed:],
    )


def _options(review: LabelReview, suspect: Suspect, words: Words) -> list[Option]:
    """The classes to pick from. What is in dispute comes first, so that the same keys always answer it."""
    if review.latest.criteria.multi_label:
        has = [name for name in review.classes if f"|{name}|" in f"|{suspect.label}|"]
        first = {name: words("review.disputed_label") for name in suspect.disputed}
        first |= {name: words("review.as_labelled") for name in has if name not in first}
    else:
        has = [suspect.label]
        first = {suspect.label: words("review.as_labelled"), suspect.suggested: words("review.as_suggested")}
    names = dict.fromkeys((*first, *review.classes))
    return [Option(name, first.get(name, ""), name in has) for name in names]
