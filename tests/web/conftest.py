import html
import re
from pathlib import Path
from urllib.parse import urljoin

import pytest

import reporter
from reporter.web.app import create_app
from reporter.web.guards import AccessGuard
from reporter.web.media import MediaFolder
from reporter.web.served_archive import ServedArchive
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

    def media(self):
        """The address of each recording and picture."""
        return [html.unescape(each) for each in re.findall(r'src="\.(/media[^"]*)"', self.html)]

    def options(self, kind="used"):
        """What the page says that it is showing, or has `kept`; each with the link that takes it away."""
        part = re.search(rf'<span class="{kind}">.*?</span>|$', self.html, re.DOTALL)[0]
        found = re.findall(r'href="([^"]*)"[^>]*>(.*?)</a>', part)
        return {plain(text): urljoin("/", html.unescape(address)) for address, text in found}


def plain(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


@pytest.fixture
def site():
    """Serves an archive with no socket, and gives a function that asks for a page and checks its status."""
    archives = []

    def serve(place=None, guard=None, media=None):
        archives.append(ServedArchive(Workspace(place)))
        client = create_app(
            archives[-1], guard or AccessGuard("127.0.0.1"), media and MediaFolder(media)
        ).test_client()

        def ask(address, status=200, method="GET", **more):
            page = Page(client.open(address, method=method, **more))
            page.response.close()
            assert page.status == status, page.text
            assert b"Traceback" not in page.source
            return page

        return ask

    yield serve
    for served in archives:
        served.queue.close()


def _record_wake(inputs, place=None):
    archive = reporter.Archive(place)
    for name, date, rate in (("v1", "2026-01-15", 0.1), ("v2", "2026-03-01", 0.01)):
        about = {"name": name, "date": date, "params": {"lr": rate}}
        archive.record(inputs / f"wake-{name}.csv", experiment="wake", slices="noise", **about)


@pytest.fixture
def record_wake(inputs, made_once):
    """v2 is better overall, and worse with noise = music."""

    def record(place=None):
        if place is None and not any(Path().iterdir()):
            made_once(_record_wake, inputs)
        else:
            _record_wake(inputs, place)
        return reporter.Archive(place)

    return record
