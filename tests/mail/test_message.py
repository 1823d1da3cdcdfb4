from dataclasses import replace
from email import message_from_bytes, policy
from email.header import decode_header, make_header
from email.headerregistry import Address
from email.utils import getaddresses

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from reporter.mail.addresses import Recipients
from reporter.mail.message import Letter, compose

SENDER = Address("Reports", "reports", "example.com")
TEAM = Recipients(to=(Address("", "team", "example.com"),))
SHORT = Letter("subject", "text", "<p>text</p>", b"%PDF", "report.pdf")
WORDS = [
    "wake",
    "v3:",
    "误拒率",
    "优于",
    "，",
    "noise=music",
    "é",
    "🙂",
    " ",
    "  ",
    "\u3000",
    "_",
    "=?",
    "?=",
]


def parsed(raw):
    return message_from_bytes(raw, policy=policy.default)


def assert_safe_to_transmit(raw):
    assert raw.isascii() and raw.endswith(b"\r\n")
    for line in raw.split(b"\r\n"):
        assert len(line) <= 998 and line.decode().replace("\t", " ").isprintable()


def test_text_and_html_are_alternatives_beside_the_pdf(letter):
    raw = compose(letter, SENDER, TEAM)
    assert_safe_to_transmit(raw)
    parts = list(parsed(raw).walk())
    assert [part.get_content_type() for part in parts] == [
        "multipart/mixed",
        "multipart/alternative",
        "text/plain",
        "text/html",
        "application/pdf",
    ]
    assert not any(part.defects for part in parts)
    assert max(map(len, raw.splitlines())) <= 76


def test_the_headers_of_a_message_to_send():
    message = parsed(compose(SHORT, SENDER, TEAM))
    assert message["From"] == "Reports <reports@example.com>"
    assert message["Date"].datetime.tzinfo is not None
    assert (message["MIME-Version"], message["Auto-Submitted"]) == ("1.0", "auto-generated")
    assert "X-Unsent" not in message and "Cc" not in message


def test_each_message_has_its_own_id_in_the_senders_domain():
    first, second = (parsed(compose(SHORT, SENDER, TEAM))["Message-ID"] for _ in range(2))
    assert first != second and first.endswith("@example.com>")


def test_a_draft_needs_no_sender_or_recipient():
    message = parsed(compose(SHORT, None, Recipients(), draft=True))
    assert message["X-Unsent"] == "1"
    assert message["Message-ID"].endswith("@reporter.invalid>")
    assert not {"From", "To", "Auto-Submitted"} & set(message)


@settings(max_examples=150)
@given(st.lists(st.sampled_from(WORDS), min_size=20, max_size=120).map(lambda words: f"[{''.join(words)}]"))
@example("a long English subject, " * 8 + "end")
@example("x" * 2000)
@example("=?utf-8?q?looks_encoded=0D=0ABcc:_other@example.com?=")
def test_a_subject_reads_back_unchanged(subject):
    raw = compose(replace(SHORT, subject=subject), SENDER, TEAM)
    assert_safe_to_transmit(raw)
    assert parsed(raw)["Subject"] == subject
    assert str(make_header(decode_header(message_from_bytes(raw)["Subject"]))) == subject


@pytest.mark.parametrize("breaker", ["\r\n", "\n", "\r", "\x0b", "\x85", "\u2028", "\0"])
def test_a_line_break_adds_no_header(breaker):
    attack = f"x{breaker}Bcc: other@example.com"
    raw = compose(replace(SHORT, subject=attack, pdf_name=f"{attack}.pdf"), SENDER, TEAM)
    assert_safe_to_transmit(raw)
    message = parsed(raw)
    assert not any("Bcc" in part for part in message.walk())
    assert message["Subject"] == "x Bcc: other@example.com"
    assert next(message.iter_attachments()).get_filename() == "x-Bcc-other-example.com.pdf"


@pytest.mark.parametrize(
    "name",
    [
        "质量组",
        'QA, "Night" Shift',
        "质量组, QA <other@example.com>",
        "Qualité, nightly (all teams) <other@example.com>",
        "语音唤醒评测 Wake Word 质量保证小组" * 5,
        "=?utf-8?q?x=0D=0ABcc:_other@example.com?=",
        '"' * 600,
    ],
    ids=range(7),
)
def test_display_names_read_back_unchanged(name):
    team = tuple(Address(name, f"team{number}", "example.com") for number in range(30))
    raw = compose(SHORT, SENDER, Recipients(to=team))
    assert_safe_to_transmit(raw)
    # The newer parser puts a space between the encoded words of a name, against RFC 2047.
    read = getaddresses([message_from_bytes(raw)["To"].replace("\r\n", "")])
    assert [(str(make_header(decode_header(shown))), address) for shown, address in read] == [
        (name, address.addr_spec) for address in team
    ]


def test_text_from_a_file_name_that_is_not_utf8():
    message = parsed(compose(replace(SHORT, subject="run\udce9 2", text="run\udce9"), SENDER, TEAM))
    assert message["Subject"] == "run  2"
    assert message.get_body(["plain"]).get_content().strip() == "run?"
