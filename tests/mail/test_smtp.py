import hashlib
import shutil
import socket
import ssl
import subprocess
from base64 import b64encode
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
import trustme

from reporter.mail.addresses import resolve_recipients
from reporter.mail.server import mail_server
from reporter.mail.smtp import send
from reporter.settings import EmailSettings, Settings
from tests.smtp_server import DROP, HOST, SENDER, STALL

QA, OPS = "qa@example.com", "ops@example.com"
LOGIN = ("reports", "correct horse")


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    asked_for = []
    monkeypatch.setattr("reporter.mail.smtp.sleep", asked_for.append)
    return asked_for


def deliver(letter, to=(QA,), cc=(), **settings):
    return send(letter, resolve_recipients(to, cc, Settings(), None), mail_server(EmailSettings(**settings)))


def outcomes(deliveries):
    return [delivery.outcome for delivery in deliveries]


@pytest.mark.parametrize(("security", "login"), [("none", None), ("starttls", LOGIN), ("ssl", LOGIN)])
def test_the_letter_arrives_whole(start, letter, security, login):
    server = start(security=security, login=login)
    assert outcomes(deliver(letter, [f"质量组 <{QA}>"], [OPS])) == ["sent", "sent"]
    [mail] = server.received
    assert (mail.sender, mail.recipients) == (SENDER, [QA, OPS])
    assert mail.encrypted == (security != "none")
    assert server.logins == ([login] if login else [])
    assert (mail.message["To"], mail.message["Cc"]) == (f"质量组 <{QA}>", OPS)
    assert (mail.message["Subject"], mail.text, mail.html) == (letter.subject, letter.text, letter.html)
    assert mail.attachments == {"wake-v3.pdf": letter.pdf}


def test_a_delivery_says_when_what_and_to_whom(start, letter):
    start()
    [delivery] = deliver(replace(letter, subject="two\nlines"), [f"QA <{QA}>"])
    assert (delivery.recipient, delivery.subject, delivery.detail) == (QA, "two lines", None)
    assert delivery.pdf_sha256 == hashlib.sha256(letter.pdf).hexdigest()
    assert delivery.sent_at.utcoffset() == timedelta(0)


def test_the_server_is_not_told_the_machines_name(start, letter):
    server = start()
    deliver(letter)
    assert server.received[0].client_name == f"[{HOST}]"


def test_no_recipients_no_connection(start, letter):
    server = start()
    assert deliver(letter, to=[]) == []
    assert server.connections == 0


def test_line_breaks_add_no_header_or_recipient(start, letter):
    server = start()
    attack = "x\r\nBcc: other@example.com\r\n\r\n.\r\nRCPT TO:<other@example.com>\r\n"
    deliver(replace(letter, subject=attack, text=attack, pdf_name=attack))
    [mail] = server.received
    assert mail.recipients == [QA]
    assert not any("Bcc" in part for part in mail.message.walk())
    assert mail.text == attack.replace("\r\n", "\n")


def test_a_long_mixed_subject_arrives_unchanged(start, letter):
    server = start()
    subject = "唤醒词 wake v3 在 noise=music 上的误拒率 (FRR) 优于 v1，  1 项退步 " * 6 + "end"
    deliver(replace(letter, subject=subject))
    assert server.received[0].message["Subject"] == subject


@pytest.mark.parametrize("security", ["starttls", "ssl"])
class TestCertificates:
    def refused(self, server, letter):
        [delivery] = deliver(letter)
        assert delivery.outcome == "failed"
        assert (server.connections, server.logins, server.offered) == (1, [], [])
        return delivery.detail

    def test_for_another_host(self, start, letter, security):
        server = start(security=security, login=LOGIN, certificate_for="other.example.com")
        assert "mismatch" in self.refused(server, letter)

    def test_from_a_private_ca_that_is_not_set(self, start, letter, security, monkeypatch):
        server = start(security=security, login=LOGIN)
        monkeypatch.delenv("REPORTER_SMTP_CA_FILE")
        assert "REPORTER_SMTP_CA_FILE" in self.refused(server, letter)

    def test_from_another_ca(self, start, letter, security, monkeypatch):
        server = start(security=security, login=LOGIN)
        trustme.CA().cert_pem.write_to_path("other.pem")
        monkeypatch.setenv("REPORTER_SMTP_CA_FILE", "other.pem")
        assert "certificate" in self.refused(server, letter)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs the openssl program")
def test_a_ca_that_newer_pythons_refuse_is_named_as_the_cause(start, letter):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=ours -keyout key.pem -out ca.pem"
    subprocess.run(command.split(), check=True, capture_output=True)
    authority = trustme.CA.from_pem(Path("ca.pem").read_bytes(), Path("key.pem").read_bytes())
    start(security="ssl", authority=authority)
    server = mail_server(EmailSettings())
    server.tls.verify_flags |= ssl.VERIFY_X509_STRICT  # the default from Python 3.13
    [delivery] = send(letter, resolve_recipients([QA], (), Settings(), None), server)
    assert "keyUsage" in delivery.detail and "CA_FILE" not in delivery.detail


@pytest.mark.parametrize(
    ("offered", "asked", "reason"),
    [("none", "starttls", "does not offer STARTTLS"), ("starttls", "ssl", "suits the port")],
)
def test_there_is_no_falling_back_to_plain_text(start, letter, monkeypatch, offered, asked, reason):
    server = start(security=offered, login=LOGIN)
    monkeypatch.setenv("REPORTER_SMTP_SECURITY", asked)
    [delivery] = deliver(letter)
    assert delivery.outcome == "failed" and reason in delivery.detail
    assert (server.connections, server.logins, server.offered) == (1, [], [])


def test_starttls_on_a_tls_port_points_at_the_setting(start, letter, monkeypatch):
    start(security="ssl")
    monkeypatch.setenv("REPORTER_SMTP_SECURITY", "starttls")
    [delivery] = deliver(letter, timeout=0.1, attempts=1)
    assert "did not answer within 0.1 s" in delivery.detail and "REPORTER_SMTP_SECURITY" in delivery.detail


@pytest.mark.parametrize("without", [["PLAIN"], ["LOGIN"]])
def test_either_login_method_takes_a_password_that_is_not_ascii(start, letter, without):
    server = start(security="starttls", login=("报告", "密码 pässword"), without_methods=without)
    assert outcomes(deliver(letter)) == ["sent"]
    assert server.logins == [("报告", "密码 pässword")]


def test_a_wrong_password_is_tried_once_and_not_shown(start, letter, monkeypatch):
    server = start(security="starttls", login=LOGIN)
    monkeypatch.setenv("REPORTER_SMTP_PASSWORD", "wrong horse")
    [delivery] = deliver(letter)
    assert delivery.outcome == "failed"
    assert "535" in delivery.detail and "REPORTER_SMTP_PASSWORD" in delivery.detail
    assert "horse" not in repr(delivery)
    assert (len(server.logins), server.offered) == (1, [])


def test_a_password_that_the_server_repeats_is_hidden(start, letter):
    server = start(security="starttls", login=LOGIN)
    encoded = [b64encode(secret).decode() for secret in (b"correct horse", b"\0reports\0correct horse")]
    server.refuse("AUTH", f"535 Bad: correct horse {' '.join(encoded)}")
    assert "535 Bad: *** *** ***." in deliver(letter)[0].detail


def test_a_server_without_login_by_password(start, letter):
    start(security="starttls", login=LOGIN, without_methods=["PLAIN", "LOGIN", "XOAUTH2"])
    assert "offers no login" in deliver(letter)[0].detail


class TestOAuth:
    @pytest.fixture
    def provider(self, start, monkeypatch):
        """A server that takes only this token. The old password is still set."""

        def started(token="right.token", **variables):
            server = start(security="starttls", login=("reports", token), without_methods=["PLAIN", "LOGIN"])
            monkeypatch.setenv("REPORTER_SMTP_PASSWORD", "old")
            for name, value in variables.items():
                monkeypatch.setenv(f"REPORTER_SMTP_{name}", value)
            return server

        return started

    @pytest.mark.parametrize("token", ["short", "as-long-as-microsofts." * 150], ids=["short", "long"])
    def test_a_token_logs_in(self, provider, letter, token):
        server = provider(token, TOKEN=token)
        assert outcomes(deliver(letter)) == ["sent"]
        assert server.logins == [("reports", token)]

    def test_a_command_gives_a_token_for_each_connection(self, provider, letter):
        server = provider(TOKEN_COMMAND="echo asked >> log; echo right.token")
        server.answer("MAIL", "451 Try later")
        assert outcomes(deliver(letter)) == ["sent"]
        assert Path("log").read_text().split() == ["asked", "asked"]

    @pytest.mark.parametrize(
        ("command", "reason"),
        [
            ("echo horse; exit 7", "status 7"),
            ("""echo '{"token":"horse"}'""", "nothing else"),
            ("true", "print"),
            ("echo null", "print"),
        ],
    )
    def test_a_command_that_gives_no_token(self, provider, letter, command, reason):
        server = provider(TOKEN_COMMAND=command)
        [delivery] = deliver(letter)
        assert reason in delivery.detail and "horse" not in delivery.detail
        assert (delivery.outcome, server.connections) == ("failed", 0)

    def test_a_wrong_token_is_tried_once(self, provider, letter):
        server = provider(TOKEN="horse")
        [delivery] = deliver(letter)
        assert "535" in delivery.detail and "expired" in delivery.detail
        assert len(server.logins) == 1

    def test_a_token_that_the_server_repeats_is_hidden(self, provider, letter):
        encoded = b64encode(b"user=reports\x01auth=Bearer horse\x01\x01").decode()
        provider(TOKEN="horse").refuse("AUTH", f"535 Bad: horse {encoded}")
        assert "535 Bad: *** ***." in deliver(letter)[0].detail

    def test_a_password_is_not_sent_where_only_a_token_will_do(self, provider, letter):
        server = provider()
        assert "REPORTER_SMTP_TOKEN" in deliver(letter)[0].detail
        assert server.logins == []

    def test_a_token_is_not_sent_as_a_password(self, start, letter, monkeypatch):
        server = start(security="starttls", login=LOGIN, without_methods=["XOAUTH2"])
        monkeypatch.setenv("REPORTER_SMTP_TOKEN", "horse")
        assert "no login by OAuth" in deliver(letter)[0].detail
        assert server.logins == []


def test_a_server_that_wants_a_login(start, letter, monkeypatch):
    start(security="starttls", login=LOGIN)
    monkeypatch.delenv("REPORTER_SMTP_USER")
    monkeypatch.delenv("REPORTER_SMTP_PASSWORD")
    [delivery] = deliver(letter)
    assert "530" in delivery.detail and "REPORTER_SMTP_USER" in delivery.detail


def test_a_server_that_knows_only_helo(start, letter):
    start().refuse("EHLO", "502 Not implemented")
    assert outcomes(deliver(letter)) == ["sent"]


def test_one_of_two_recipients_refused(start, letter):
    server = start()
    server.refuse(QA, "550-5.1.1 No such\x1b user\r\n550 5.1.1 here")
    refused, sent = deliver(letter, [QA, OPS])
    assert outcomes([refused, sent]) == ["failed", "sent"]
    assert refused.detail == "The server refused this address: 550 5.1.1 No such  user 5.1.1 here."
    assert [mail.recipients for mail in server.received] == [[OPS]]
    assert server.connections == 1


def test_each_refused_recipient_has_its_own_reason(start, letter):
    server = start()
    server.refuse(QA, "550 No such user")
    server.refuse(OPS, "554 Relay denied")
    first, second = deliver(letter, [QA, OPS])
    assert "No such user" in first.detail and "Relay denied" in second.detail
    assert server.offered == []


@pytest.mark.parametrize("step", ["EHLO", "AUTH", "MAIL", QA, "DATA"])
def test_451_then_success(start, letter, step):
    server = start(security="starttls", login=LOGIN)
    server.answer(step, "451 4.3.0 Try later")
    [delivery] = deliver(letter)
    assert (delivery.outcome, delivery.detail) == ("sent", None)
    assert (server.connections, len(server.received)) == (2, 1)


def test_only_the_deferred_recipient_gets_the_same_message_later(start, letter):
    server = start()
    server.answer(QA, "450 4.2.0 Greylisted")
    deliveries = deliver(letter, [QA, OPS])
    assert [(each.recipient, each.outcome) for each in deliveries] == [(QA, "sent"), (OPS, "sent")]
    first, second = server.received
    assert (first.recipients, second.recipients) == ([OPS], [QA])
    assert first.raw == second.raw


def test_a_limit_on_recipients_uses_up_no_attempt(start, letter, waits):
    server, everyone = start(), [f"reader{number}@example.com" for number in range(70)]
    server.most_recipients = 20
    assert outcomes(deliver(letter, everyone, attempts=1)) == ["sent"] * 70
    assert [address for mail in server.received for address in mail.recipients] == everyone
    assert (len(server.received), waits) == (4, [])


def test_an_unconfirmed_batch_says_nothing_of_the_next(start, letter):
    server = start()
    server.most_recipients = 1
    server.answer("DATA", DROP)
    assert outcomes(deliver(letter, [QA, OPS])) == ["unknown", "sent"]


def test_a_full_mailbox_is_not_taken_for_a_limit_on_recipients(start, letter):
    start().refuse(OPS, "452 4.2.2 Mailbox full")
    assert outcomes(deliver(letter, [QA, OPS, "last@example.com"])) == ["sent", "failed", "sent"]


def test_a_server_that_closes_among_the_recipients(start, letter):
    server = start()
    server.answer("gone@example.com", "550 No such user")
    server.answer(OPS, "421 Shutting down")
    assert outcomes(deliver(letter, ["gone@example.com", QA, OPS])) == ["failed", "sent", "sent"]
    assert [mail.recipients for mail in server.received] == [[QA, OPS]]


def test_retries_wait_longer_and_end(start, letter, waits):
    server = start()
    server.refuse("DATA", "451 4.3.0 Try later")
    [delivery] = deliver(letter, attempts=4, retry_wait=5)
    assert delivery.outcome == "failed"
    assert delivery.detail == "The server refused the message: 451 4.3.0 Try later. Tried 4 times."
    assert (server.connections, waits) == (4, [5, 10, 20])


@pytest.mark.parametrize("step", ["MAIL", "DATA"])
def test_a_permanent_failure_is_not_tried_again(start, letter, waits, step):
    server = start()
    server.answer(step, "554 5.7.1 Not wanted")
    [delivery] = deliver(letter)
    assert delivery.outcome == "failed" and "554 5.7.1 Not wanted" in delivery.detail
    assert (server.connections, waits) == (1, [])


@pytest.mark.parametrize("step", ["EHLO", "AUTH", "MAIL", OPS])
def test_a_connection_dropped_before_the_message_is_tried_again(start, letter, step):
    server = start(security="starttls", login=LOGIN)
    server.answer(step, DROP)
    assert outcomes(deliver(letter, [QA, OPS])) == ["sent", "sent"]
    assert (server.connections, len(server.offered)) == (2, 1)


def test_a_connection_dropped_during_the_message_is_tried_again(start, letter):
    server = start()
    server.answer("BODY", DROP)
    server.answer("MAIL", None, "554 Second attempt")
    more_than_the_socket_buffers = bytes(8_000_000)
    [delivery] = deliver(replace(letter, pdf=more_than_the_socket_buffers))
    assert "Second attempt" in delivery.detail
    assert server.offered == []


@pytest.mark.parametrize("reply", [DROP, "pardon?", "250 " + "x" * 9000], ids=["drop", "garbled", "endless"])
def test_an_unconfirmed_message_is_never_sent_twice(start, letter, reply):
    server = start()
    server.refuse(OPS)
    server.answer("DATA", reply)
    unconfirmed, refused = deliver(letter, [QA, OPS])
    assert outcomes([unconfirmed, refused]) == ["unknown", "failed"]
    assert "may have arrived" in unconfirmed.detail
    assert (server.connections, len(server.offered)) == (1, 1)


def test_a_server_may_take_longer_than_the_timeout_to_confirm(start, letter):
    start().seconds_to_confirm = 1.2
    assert outcomes(deliver(letter, timeout=1)) == ["sent"]


def test_silence_after_the_message_is_unknown_too(start, letter, monkeypatch):
    monkeypatch.setattr("reporter.mail.smtp._TIMEOUTS_TO_CONFIRM", 1)
    server = start()
    server.answer("DATA", STALL)
    assert outcomes(deliver(letter, timeout=1)) == ["unknown"]
    assert len(server.offered) == 1


@pytest.mark.parametrize("reply", [DROP, "451 Not now"])
def test_an_error_on_quit_changes_nothing(start, letter, reply):
    server = start()
    server.answer("QUIT", reply)
    assert outcomes(deliver(letter)) == ["sent"]
    assert len(server.received) == 1


@pytest.mark.parametrize("announced", [True, False])
def test_a_message_too_large(start, letter, announced):
    server = start(size_limit=10_000 if announced else None)
    server.refuse("DATA", "552 5.3.4 Too much mail data")
    [delivery] = deliver(letter)
    assert delivery.outcome == "failed"
    assert "552" in delivery.detail and "share the PDF another way" in delivery.detail
    assert (server.connections, len(server.offered)) == (1, 0 if announced else 1)


def test_nothing_listening(letter):
    with socket.socket() as reserved:
        reserved.bind((HOST, 0))
        port = reserved.getsockname()[1]
        [delivery] = deliver(letter, host=HOST, port=port, sender=SENDER, security="none", timeout=1)
    assert delivery.outcome == "failed"
    assert f"{HOST}:{port}" in delivery.detail and "Tried 3 times" in delivery.detail


@pytest.mark.parametrize(("errno", "retries"), [(socket.EAI_NONAME, 0), (socket.EAI_AGAIN, 2)])
def test_a_host_name_that_does_not_resolve(letter, monkeypatch, waits, errno, retries):
    def look_up(*arguments):
        raise socket.gaierror(errno, "Not known")

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    [delivery] = deliver(letter, host="smtp.example.com", sender=SENDER, security="none")
    assert delivery.detail.startswith("Cannot reach smtp.example.com:25: Not known.")
    assert len(waits) == retries
