"""What the server refuses, and how it shares out its work."""

import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import PIPE

import numpy as np
import pytest

from reporter import options
from reporter.web import work_queue
from reporter.web.guards import AccessGuard
from reporter.web.parameters import ROUTES
from reporter.web.problems import RefusedError


def test_it_will_not_start_unsafely_or_in_vain(cli):
    for host in ("0.0.0.0", "::", "''", "reports.example.com"):
        assert "REPORTER_SERVE_PASSWORD" in cli(f"serve --host {host}", status=2).err
    assert "not a folder" in cli("serve --media nowhere", status=2).err
    Path("notes.txt").write_text("Some words, and no archive at all.")
    assert "not a reporter archive" in cli("serve --archive notes.txt", status=2).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in cli(f"serve --port {taken.getsockname()[1]}", status=2).err
    assert not Path("reporter.db").exists()


def test_a_missing_password_never_leaves_a_shared_server_open(cli, monkeypatch):
    monkeypatch.setattr("reporter.web.server._listen", lambda *_: pytest.fail("it listens"))
    assert "needs a password" in cli("serve --allow-host reports.example.com", status=2).err
    for empty in ("", " \n"):
        monkeypatch.setenv("REPORTER_SERVE_PASSWORD", empty)
        for more in ("", "--allow-host reports.example.com"):
            assert "set but empty" in cli(f"serve {more}", status=2).err


@pytest.mark.parametrize(("password", "told"), [(None, "no password"), ("芝麻开门", "for the password")])
def test_it_says_whether_it_asks_for_a_password(password, told):
    environment = os.environ | ({"REPORTER_SERVE_PASSWORD": password} if password else {})
    command = [sys.executable, "-m", "reporter", "serve", "--port", "0"]
    with subprocess.Popen(command, env=environment, stdout=PIPE, stderr=PIPE, text=True) as server:
        try:
            assert told in next(line for line in server.stderr if "Open this address" in line)
        finally:
            server.kill()


def test_a_range_past_the_end_of_a_recording_is_unsatisfiable(site, cli):
    Path("clips").mkdir()
    Path("clips/a.wav").write_bytes(bytes(100))
    Path("run.csv").write_text("id,label,prediction\na,1,0\nb,0,0\n")
    cli("record run.csv")
    ask = site(media=Path("clips"))
    address = ask("/samples?run=run").media()[0]
    refusal = ask(address, 416, headers={"Range": "bytes=100-"})
    assert refusal.response.headers["Content-Range"] == "bytes */100"


def test_only_its_own_names_are_answered(site):
    Path("reporter.toml").write_text('[branding]\nname = "Acme"\n')
    local, shared = site(), site(guard=AccessGuard("0.0.0.0", ["Reports.example.com:443"]))
    for host in ("localhost:9000", "127.0.0.1", "[::1]:8000"):
        assert "Acme" in local("/", headers={"Host": host}).text
    for host in (
        "other.example",
        "localhost.other.example",
        "other.example@localhost",
        "192.0.2.7",
        "[",
        " ",
    ):
        for path in ("/", "/script.js", "/nothing"):
            page = local(path, 400, environ_overrides={"HTTP_HOST": host})
            assert "allow this name" in page.text and "Acme" not in page.html
    for host, status in {"reports.example.com": 200, "192.0.2.7:8000": 200, "other.example": 400}.items():
        shared("/", status, headers={"Host": host})


def test_a_password_guards_every_route(site):
    ask = site(guard=AccessGuard("127.0.0.1", password="芝麻:开门"))
    for path in (*ROUTES, "media", "script.js", "nothing"):
        for given in ({}, {"auth": ("me", "芝麻")}, {"headers": {"Authorization": "Bearer x"}}):
            assert ask(f"/{path}", 401, **given).response.headers["WWW-Authenticate"].startswith("Basic ")
    ask("/", auth=("anyone", "芝麻:开门"))


def test_it_only_reads_and_every_answer_has_the_policy(site, record_wake):
    record_wake()
    before, ask = Path("reporter.db").read_bytes(), site()
    pages = [ask("/"), ask("/run?name=v1"), ask("/run?name=v1&format=md"), ask("/a/b", 404)]
    pages += [ask("/run?name=v1", 405, method) for method in ("POST", "PUT", "DELETE")]
    for page in pages:
        assert page.response.headers["Content-Security-Policy"].startswith(
            "default-src 'none'; script-src 'self';"
        )
        assert page.response.headers["X-Content-Type-Options"] == "nosniff"
    assert 'href="./../"' in pages[3].html and Path("reporter.db").read_bytes() == before


def test_a_bad_parameter_is_named(site, record_wake):
    record_wake()
    ask = site()
    for query, cause in {
        "run": "needs the parameter 'name'",
        "run?name=v1&treshold=1": "Did you mean 'threshold'",
        "run?name=v1&threshold=high": "is not a rule",
        "run?name=v1&slice=nois3x": "has no column",
        "run?name=v1&p-target=nan": "give a number",
        "run?name=v1&no-group=perhaps": "give 1 or 0",
        "run?name=v1&format=csv": "not possible on this page",
        "run?name=v1&lang=../en": "no language",
        "run?name=v1&vocabulary=../common": "no vocabulary",
        "run?name=v1&group=noise&group-pattern=a": "takes no parameter",
        "run?name=v1&labels-file=a.csv": "takes no parameter",
        "run?name=v1" + "&slice=noise" * 9: "at most 8 times",
        "run?name=" + "v" * 501: "at most 500 characters",
        "compare?baseline=v1&candidate=v2&metric=f2": "no metric",
        "history?experiment=wake&since=soon": "not a date",
        "runs?page=0": "whole number",
        "runs?page=²": "whole number",
        "samples?run=v1&where=noise": "must be COLUMN=VALUE",
        "samples?run=v1&where=" + "id=a," * 25: "At most 24 conditions",
        "samples?run=v1&actual=2": "has no class",
        "samples?run=v1&fixed=1": "needs a baseline",
    }.items():
        assert cause in ask(f"/{query}", 400).text, query
    assert ask("/run?name=v1&threshold=x&lang=zh", 400).links("run")[-1] == (
        "去掉选项后查看",
        "/run?name=v1&lang=zh",
    )
    keywords = {parameter.keyword for route in ROUTES.values() for parameter in route.values()}
    assert (
        not {name for name, option in options.RECORD.items() if option.metavar in ("FILE", "REGEX")}
        & keywords
    )


def test_a_fault_or_a_broken_template_still_gives_a_page(site, record_wake, monkeypatch, caplog):
    record_wake()
    monkeypatch.setattr("reporter.workflows.results.evaluate_run", lambda *_, **__: {}["hidden detail"])
    assert "hidden detail" not in site()("/run?name=v1", 500).html and "hidden detail" in caplog.text
    Path("own").mkdir()
    Path("own/custom.css").write_text("{% if %}")
    Path("reporter.toml").write_text('templates = "own"\n')
    assert "A template in" in site()("/", 400).text


def test_results_are_kept_within_their_room():
    queue, made = work_queue.WorkQueue(room=2_500_000), []

    def ask(name, size=1_000_000, **more):
        queue.result(
            name, "small", lambda: made.append(name) or {"view": np.zeros(size, np.uint8)[:1]}, **more
        )

    for name in "abacab":
        ask(name)
    for _ in range(2):
        ask("large", 3_000_000)
        ask("partial", 1, keep=lambda _: False)
    assert made == [*"abcb", "large", "partial", "large", "partial"]


def test_a_full_pool_refuses_more_and_holds_up_no_other(monkeypatch):
    monkeypatch.setattr(work_queue, "_WAITING_FOR_A_POOL", 1)
    queue, started, done = work_queue.WorkQueue(), threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as client:
        slow = client.submit(queue.result, "slow", "pdf", lambda: started.set() or done.wait(60))
        started.wait(60)
        with pytest.raises(RefusedError, match="busy"):
            queue.result("another", "pdf", lambda: 1)
        assert queue.result("page", "small", lambda: 2) == 2 and not slow.done()
        done.set()
        assert slow.result() and queue.result("another", "pdf", lambda: 1) == 1
