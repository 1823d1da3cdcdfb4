from contextlib import ExitStack

import pytest

from reporter.mail.message import Letter
from tests.smtp_server import smtp_server


@pytest.fixture
def letter():
    return Letter(
        subject="wake v3: better than v1, 1 regression",
        text="误拒率 fell.\n.\n.5 points\nFrom here on, a line that ends in a space \n",
        html=f"<p>误拒率 fell.</p><table>{'<tr><td>0.97</td></tr>' * 100}</table>\n",
        pdf=b"%PDF-1.7\r\n.\r\n" + bytes(range(256)) * 400,
        pdf_name="wake-v3.pdf",
    )


@pytest.fixture
def start(monkeypatch):
    """Start a server and point the environment at it."""
    with ExitStack() as running:

        def started(**options):
            server = running.enter_context(smtp_server(**options))
            server.use(monkeypatch)
            return server

        yield started
