"""The manual's walk-through, in a notebook's kernel. `.ci/run` runs this file against the wheel too."""

import re
import socket
from email import message_from_bytes
from pathlib import Path

import nbformat
import pytest
from aiosmtpd.controller import Controller
from nbclient import NotebookClient

from reporter import Archive, OutputError
from reporter.render.pdf import load_engine

PAGE = Path(__file__).parents[2] / "docs/scikit-learn.md"


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(envelope)
        return "250 OK"


@pytest.fixture
def inbox(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = f'[email]\nhost = "127.0.0.1"\nport = {port}\nsecurity = "none"\nfrom = "ml@example.com"\n'
    (tmp_path / "reporter.toml").write_text(settings)
    server = Controller(Inbox(), hostname="127.0.0.1", port=port)
    server.start()
    yield server.handler
    server.stop()


def test_from_estimators_to_a_mailed_page(tmp_path, inbox):
    try:
        load_engine()
    except OutputError as error:
        pytest.skip(str(error))
    sources = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(), re.MULTILINE | re.DOTALL)
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, sources)])
    NotebookClient(notebook, timeout=600, startup_timeout=300).execute(cwd=tmp_path)

    ranked, tested, compared, _ = (cell.outputs for cell in notebook.cells)
    assert "Fitted 10 of 10" in "".join(output.get("text", "") for output in ranked)
    assert "linear" in ranked[-1].data["text/html"] and "image/png" in tested[-1].data
    assert compared[0].text.startswith("better Ship(")
    (mail,) = inbox
    kinds = [part.get_content_type() for part in message_from_bytes(mail.content).walk()]
    assert mail.rcpt_tos == ["team@example.com"] and "application/pdf" in kinds
    assert len(Archive(tmp_path / "team.db").runs("tumours-cv")) == 10
