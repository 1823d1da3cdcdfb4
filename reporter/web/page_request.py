"""One request for a page, and the navigation around every page."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from flask import Response

from reporter.model.run import Run
from reporter.render.catalogue import languages
from reporter.render.pages import fill, logo_url
from reporter.render.short_names import short_names
from reporter.render.text import shortened
from reporter.render.views.base import Style, Wording
from reporter.render.words import Words
from reporter.store.lookup import RunFilter
from reporter.web.addresses import Address, Links
from reporter.web.downloads import file_name
from reporter.web.media import MediaFolder, Medium
from reporter.web.parameters import CHOICE, WORDING, Query, ticks_on
from reporter.web.served_archive import ServedArchive
from reporter.web.showing import Showing, showing_of
from reporter.workflows import browsing

Link = tuple[str, Address]
_TABS = {
    "runs": "served.tab_runs",
    "history": "served.tab_history",
    "rank": "served.tab_rank",
    "labels": "review.tab",
}
# A file's name begins with what these say, or the file is the same whatever they are.
_NOT_IN_A_FILE_NAME = "experiment", "name", "candidate", "format", "page", "was", "at"


@dataclass(frozen=True)
class Navigation:
    """The bar at the top of a page. Each tab says whether it is this page, and each language has its tag."""

    trail: Sequence[Link]
    tabs: Sequence[tuple[str, Address, bool]]
    languages: Sequence[tuple[str, Address, str]]


@dataclass(frozen=True)
class Pager:
    """One page of a list: rows `first` to `last` of `count`, from 1, and the pages beside it."""

    first: int
    last: int
    count: int
    before: int | None
    after: int | None

    @classmethod
    def of(cls, query: Query, count: int, size: int) -> "Pager":
        pages = max(1, -(-count // size))
        page = min(query.page, pages)  # the list may have shrunk since the link was made
        before, after = (number if 1 <= number <= pages else None for number in (page - 1, page + 1))
        return cls((page - 1) * size + 1, min(count, page * size), count, before, after)

    @property
    def skipped(self) -> int:
        return self.first - 1


class PageRequest:
    """A checked query, with the archive that it is about and the words in which to answer."""

    def __init__(self, archive: ServedArchive, media: MediaFolder | None, query: Query) -> None:
        self.archive, self.media, self.query, self.links = archive, media, query, Links(query)
        self.choice = self.links.choice
        self.wording = Wording(
            query.get("lang"), query.get("vocabulary"), query.get("title"), brief=bool(query.get("brief"))
        )
        self.words = self.style().words

    def style(self, experiment: str | None = None) -> Style:
        return self.wording.style(self.archive.settings, experiment)

    def run_filter(self, experiment: str | None) -> RunFilter:
        query = self.query
        return browsing.run_filter(
            self.archive.store(), experiment, query.get("tag"), query.get("since"), query.get("find") or ""
        )

    def ticked_runs(self) -> list[Run]:
        """The runs that are ticked, oldest first."""
        found = {run.key: run for run in map(self.archive.store().find, self.choice.ticks)}
        return sorted(found.values(), key=browsing.place_in_time)

    def media_of(self, run: Run, samples: Iterable[tuple[str | None, Iterable[str]]]) -> list[list[Medium]]:
        """The files of each of these samples of a run, given its id and its cells."""
        if self.media is None:
            return [[] for _ in samples]
        kinds = self.archive.columns(run).file_kinds
        return [self.media.named_by(sample_id, cells, kinds) for sample_id, cells in samples]

    def file_name(self, subject: str, *told: str) -> str:
        """The name of this page as a download.

        The parameters that are `told` are in its `subject` already.
        """
        route, choice = self.query.route, self.choice
        options = {
            name: texts
            for name, texts in self.query.texts.items()
            if name not in (*_NOT_IN_A_FILE_NAME, *told)
            and (name in WORDING or name not in (*CHOICE, ticks_on(route)) or choice.is_used(name, route))
        }
        return file_name(subject, options)

    def navigation(self, experiment: str | None, *trail: Link) -> Navigation:
        words, links = self.words, self.links
        top, tabs = [(words("site.title"), links.to(""))], []
        if experiment is not None:
            top.append((shortened(experiment, 40), links.to("runs", experiment=experiment)))
            tabs = [
                (words(key), links.to(route, experiment=experiment), route == self.query.route)
                for route, key in _TABS.items()
            ]
        others = [
            (other("language.name"), links.here.but(lang=other.language), other("language.tag"))
            for other in map(Words, languages())
            if other.language != words.language
        ]
        return Navigation([*top, *trail], tabs, others)

    def showing(self, words: Words) -> Showing:
        return showing_of(self.query, self.links, words)

    def about_renaming(self) -> list[str]:
        """What to tell a reader whom an old link has led here."""
        if old := self.query.get("was"):
            store = self.archive.store()
            if new := store.renamed_run(old) or store.renamed_experiment(old):
                names = short_names([old, new], 60)
                return [self.words("served.renamed", old=names[old], new=names[new])]
        return []

    def page(
        self,
        template: str,
        style: Style,
        navigation: Navigation,
        remarks: Sequence[str] = (),
        **context: object,
    ) -> Response:
        """A page that is not a report."""
        page = fill(
            f"served/{template}.html",
            style,
            navigation=navigation,
            link_to=self.links,
            logo=logo_url(style.settings.branding.logo),
            showing=self.showing(style.words),
            remarks=[*self.about_renaming(), *remarks],
            **context,
        )
        return Response(page)
