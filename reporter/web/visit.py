"""One request, and the navigation around its page."""

from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO

from flask import Response, send_file

from reporter.files import file_stem
from reporter.render.pages import fill, logo_url
from reporter.render.text import shortened
from reporter.render.views.base import Style, Wording
from reporter.render.words import Words, languages
from reporter.web.addresses import Address, Links
from reporter.web.downloads import TYPES
from reporter.web.library import Library
from reporter.web.media import MediaFolder
from reporter.web.parameters import Query

Link = tuple[str, Address]


@dataclass(frozen=True)
class Navigation:
    """`tabs` are an experiment's pages, each with whether it is this one. `languages` have their tags."""

    trail: Sequence[Link]
    tabs: Sequence[tuple[str, Address, bool]]
    languages: Sequence[tuple[str, Address, str]]


@dataclass(frozen=True)
class Pager:
    """Rows `first` to `last` of `count`, from 1."""

    first: int
    last: int
    count: int
    before: Address | None
    after: Address | None

    @classmethod
    def of(cls, visit: "Visit", count: int, size: int) -> "Pager":
        """A page past the end is the last one, as the list may have shrunk."""
        pages, here = max(1, -(-count // size)), visit.links.here
        page = min(visit.query.page, pages)
        before = here.but(page=page - 1 if page > 2 else None) if page > 1 else None
        after = here.but(page=page + 1) if page < pages else None
        return cls((page - 1) * size + 1, min(count, page * size), count, before, after)

    @property
    def skipped(self) -> int:
        return self.first - 1


class Visit:
    def __init__(self, library: Library, media: MediaFolder | None, query: Query) -> None:
        self.library, self.media, self.query, self.links = library, media, query, Links(query)
        self.wording = Wording(query.get("lang"), query.get("vocabulary"), query.get("title"))
        self.words = self.style().words

    def style(self, experiment: str | None = None) -> Style:
        return self.wording.style(self.library.settings, experiment)

    def navigation(self, experiment: str | None, *trail: Link) -> Navigation:
        words, links = self.words, self.links
        top, tabs = [(words("site.title"), links.to(""))], []
        if experiment is not None:
            top.append((shortened(experiment, 40), links.to("runs", experiment=experiment)))
            tabs = [
                (
                    words("review.tab" if route == "labels" else f"served.tab_{route}"),
                    links.to(route, experiment=experiment),
                    route == self.query.route,
                )
                for route in ("runs", "history", "rank", "labels")
            ]
        others = [
            (own("language.name"), links.here.but(lang=own.language), own("language.tag"))
            for own in map(Words, languages())
            if own.language != words.language
        ]
        return Navigation([*top, *trail], tabs, others)

    def page(self, template: str, style: Style, navigation: Navigation, **context: object) -> Response:
        logo = logo_url(style.settings.branding.logo)
        return Response(
            fill(
                f"served/{template}.html",
                style,
                navigation=navigation,
                link_to=self.links,
                logo=logo,
                **context,
            )
        )


def download(content: bytes, name: str, form: str) -> Response:
    """It is saved and not shown, so that no text in it is ever taken for a page."""
    file_name = f"{file_stem(name)}.{form}"
    return send_file(BytesIO(content), TYPES[form], as_attachment=True, download_name=file_name)
