import hashlib
from email import message_from_bytes, policy
from pathlib import Path

import pytest

import reporter
from tests.smtp_server import smtp_server

pytestmark = pytest.mark.usefixtures("pdf_engine")


@pytest.fixture
def server(monkeypatch):
    with smtp_server(security="starttls", login=("reports", "s3cret-phrase")) as running:
        running.use(monkeypatch)
        yield running


def test_the_mail_carries_the_verdict_and_the_log_its_checksum(cli, wake, server):
    Path("reporter.toml").write_text('[email.lists]\nteam = ["a@example.com", "b@example.com"]\n')
    finished = cli("compare v1 v2 --email team --cc c@example.com -o c.pdf --debug")
    (mail,) = server.received
    assert mail.message["Subject"] == "wake v2: better than v1, 1 regression"
    assert mail.recipients == ["a@example.com", "b@example.com", "c@example.com"]
    assert mail.attachments == {"wake-v2-vs-v1.pdf": Path("c.pdf").read_bytes()}
    for body in (mail.text, mail.html):
        assert "misses rose from 7.6% to 33.1%" in body and len(body.encode()) < 50_000
    assert not any(tag in mail.html for tag in ("<svg", "<script", "<style", "<img"))

    logged = cli("show v2 --json").json["deliveries"]
    checksum = hashlib.sha256(Path("c.pdf").read_bytes()).hexdigest()
    assert [(d["recipient"], d["outcome"], d["pdf_sha256"]) for d in logged] == [
        (to, "sent", checksum) for to in mail.recipients
    ]
    assert "b@example.com" in cli("show v2").out
    assert "s3cret" not in finished.out + finished.err and b"s3cret" not in Path("reporter.db").read_bytes()


def test_a_refused_recipient_keeps_the_run_and_saves_the_message(cli, server):
    server.refuse("gone@example.com")
    finished = cli(
        "record inputs/tied-scores.csv --email a@example.com --email gone@example.com --brief", status=3
    )
    (saved,) = Path("reports").glob("*.eml")
    assert (
        "gone@example.com" in finished.err and "No such user" in finished.err and str(saved) in finished.err
    )
    assert [d["outcome"] for d in cli("show tied-scores --json").json["deliveries"]] == ["sent", "failed"]


def test_a_failed_gate_keeps_status_1_when_the_mail_fails_too(cli, wake, server):
    server.refuse("gone@example.com")
    assert (
        "gone@example.com"
        in cli("check v2 --require 'f1 > 0.99' --email gone@example.com --brief", status=1).err
    )


def test_a_bad_address_is_caught_before_recording(cli, server):
    assert "team@" in cli("record inputs/tied-scores.csv --email team@", status=2).err
    assert not Path("reporter.db").exists()


def test_a_draft_needs_no_server_and_a_title_adds_no_header(cli, wake):
    Path("reporter.toml").write_text('[experiments.wake]\nrecipients = ["team@example.com"]\n')
    cli("history wake --brief -o draft.eml", "--title", "Weekly\r\nBcc: other@example.com")
    draft = message_from_bytes(Path("draft.eml").read_bytes(), policy=policy.default)
    assert (draft["To"], draft["Bcc"], draft["X-Unsent"]) == ("team@example.com", None, "1")


def test_a_draft_can_be_addressed_without_sending_it(cli, wake, server):
    cli("history wake --brief -o draft.eml --to a@example.com")
    assert message_from_bytes(Path("draft.eml").read_bytes())["To"] == "a@example.com"
    assert server.connections == 0
    assert "--email" in cli("history wake --to a@example.com", status=2).err


def test_python_sends_in_chinese_under_an_ascii_name(inputs, server, chinese_font):
    report = reporter.Archive().record(
        inputs / "wake-word.csv", positive="芝麻开门", experiment="唤醒", name="第三版"
    )
    assert report.email(["a@example.com"], lang="zh") == ["a@example.com"]
    (mail,) = server.received
    assert mail.message["Subject"].startswith("唤醒 第三版：F1 分数 98.5%")
    assert "识别出 98 个" in mail.text
    assert all(name.isascii() for name in mail.attachments)
