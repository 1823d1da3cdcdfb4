import html
import re
from urllib.parse import urljoin

import pytest

import reporter
from reporter.web.app import create_app
from reporter.web.guards import Door
from reporter.web.library import Library
from reporter.web.media import MediaFolder
from reporter.workflows.workspace import Workspace


class Page:
    def __init__(self, response):
        self.response, self.status, self.source = response, response.status_code, response.get_data()

    @property
    def html(self):
        return self.source.decode()

    @property
    def text(self):
        body = re.sub(r"<(style|script)\b.*?</\1>", "", self.html, flags=re.DOTALL)
        return plain(body)

    @property
    def title(self):
        return plain(re.search(r"<h1.*?</h1>", self.html)[0])

    def links(self, route=""):
        """The text and the address of each that leads to this route."""
        found = re.findall(rf'<a [^>]*href="(\./{route}[^"]*)"[^>]*>(.*?)</a>', self.html, re.DOTALL)
        return [(plain(text), urljoin("/", html.unescape(address))) for address, text in found]


def plain(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


@pytest.fixture
def site():
    """Serves an archive with no socket, and gives a function that asks for a page and checks its status."""
    libraries = []

    def serve(place=None, door=None, media=None):
        libraries.append(Library(Workspace(place)))
        client = create_app(
            libraries[-1], door or Door("127.0.0.1"), media and MediaFolder(media)
        ).test_client()

        def ask(address, status=200, method="GET", **more):
            page = Page(client.open(address, method=method, **more))
            page.response.close()
            assert page.status == status, page.text
            assert b"Traceback" not in page.source
            return page

        return ask

    yield serve
    for library in libraries:
        library.workshop.close()


@pytest.fixture
def record_wake(inputs):
    """v2 is better overall, and worse with noise = music."""

    def record(place=None):
        archive = reporter.Archive(place)
        for name, date, rate in (("v1", "2026-01-15", 0.1), ("v2", "2026-03-01", 0.01)):
            own = {"name": name, "date": date, "params": {"lr": rate}}
            archive.record(inputs / f"wake-{name}.csv", experiment="wake", slices="noise", **own)
        return archive

    return record
