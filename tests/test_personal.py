"""Simulated personal values are planted in a run's columns, and looked for in every form of output."""

from email import message_from_bytes
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd
import pytest

import reporter
from reporter.measure.personal import is_personal, masked_contacts
from tests.web.conftest import site  # noqa: F401

ROWS = 1200
# Every planted value has one of these in it.
MARKS = ("planted", "1385550", "Zqplant", "堼", "7700123")
NUMBERS = [f"{number:04}" for number in range(40)]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Write to a.b+c@mail.example.org.", "Write to ***."),
        ("请联系zhang@example.cn或13855501234谢谢", "请联系***或***谢谢"),
        ("calls/13855501234_001.wav", "calls/***_001.wav"),
        ("(202) 555-0143, 202.555.0143 or +1 202 555 0143", "***, *** or ***"),
        ("+44 20 7946 0958 / 020 7946 0958 / 010-55501234", "*** / *** / ***"),
        ("call me on 2025550143", "call me on ***"),
        ("card 4111 1111 1111 1111, 110101199001011234", "card ***, ***"),
    ],
)
def test_contacts_are_masked_and_the_rest_stays(text, shown):
    assert masked_contacts(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-01 12:30:45+08:00",
        "01-03-2026 and 20260301123045",
        "0.13855501234, +1.23456789 and 1e+10",
        "1272-128104-0000.flac",
        "id10270/x6uYqmx31kE/00001.wav",
        "icon@2x.png, @home, recall@10",
        "order 1700000000123 at 1700000000",
        "123e4567-e89b-12d3-a456-426614174000",
    ],
)
def test_what_only_resembles_a_contact_stays(text):
    assert masked_contacts(text) == text


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", [f"u{number}@example.org" for number in NUMBERS]),
        ("from", ["Ann <a@example.org>", "Bo <b@example.org>"]),
        ("x", [f"1385550{number}" for number in NUMBERS]),
        ("x", [f"202-555-{number}" for number in NUMBERS]),
        ("Phone", [f"202555{number}" for number in NUMBERS]),
        ("accountNo", NUMBERS),
        ("银行卡号", NUMBERS),
        ("account_id", ["ACC-0001", "ACC-0002"]),
        ("收件人", ["张伟", "王芳"]),
        ("customer_name", ["Qz", "Xv"]),
        ("姓名", ["阿依古丽"]),
        ("name", ["Alice Smith", "Qz Xv", "Garcia, Pablo"]),
        ("speaker", ["Wang Xiaoming", "Li Na"]),
        ("x", ["张伟", "王芳", "李秀英", "刘洋"]),
        ("address", ["12 Example Road", "3 Sample Street"]),
    ],
)
def test_a_personal_column_is_known_by_name_or_content(name, values):
    assert is_personal(name, values)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("speaker", [f"spk{number}" for number in NUMBERS]),
        ("speaker", [f"Speaker {letter}" for letter in "ABCDEFG"]),
        ("user_id", NUMBERS),
        ("file_name", [f"clips/{number}.wav" for number in NUMBERS]),
        ("order_id", [f"1385550{number}" for number in NUMBERS]),
        ("x", [str(10**10 + 219_999_999 * step) for step in range(40)]),
        ("x", [str(4_000_000_000_000_000 + step) for step in range(40)]),
        ("date", [f"2026-01-{day:02}" for day in range(1, 29)]),
        ("name", ["Garden Hose", "Brown Rice", "Desk Lamp", "Steel Kettle", "Wool Scarf", "Oak Table"]),
        ("name", ["cat", "dog", "ship"]),
        ("名称", ["黄瓜", "苹果", "白菜", "香蕉", "西瓜"]),
        ("colour", ["白色", "黄色", "金色"]),
        ("phone", ["aa", "sh", "iPhone 15"]),
        ("has_email", ["true", "false"]),
        (
            "email",
            ["Dear all, the meeting has moved to noon", "You have won a prize, so write to a@example.org"],
        ),
        ("speaker_name", ["spk1", "spk2", "spk10"]),
        ("subject", ["Linear Algebra", "World History", "Organic Chemistry", "Modern Art", "Civil Law"]),
        ("x", ["杭州", "郑州", "苏州", "武汉", "金华"]),
        ("account", ["free", "premium"]),
        ("phrase", ["hey robert", "mark as read", "hello"]),
    ],
)
def test_an_ordinary_column_is_not_personal(name, values):
    assert not is_personal(name, values)


def plant(**options):
    """v2 is better overall, and far worse for one customer."""
    random = np.random.default_rng(0)
    row = np.arange(ROWS)
    labels, customer, caller = random.integers(2, size=ROWS), row % 12, row // 30
    table = pd.DataFrame(
        {
            "id": [f"call-{each}-1385550{each:04}.wav" for each in row],
            "label": labels,
            "inbox": [f"planted{each}@example.org" for each in customer],
            "手机": [f"1385550{each:04}" for each in caller],
            "contact_name": [f"Zqplant {chr(65 + each % 20)}" for each in row],
            "c4": [f"{'张王李刘陈'[each % 5]}堼{'一二三四五六七'[each % 7]}" for each in row],
            "account_no": [f"7700123{each % 35:02}" for each in row],
            "text": [f"Order {each} is late, so write to planted{each}@example.org" for each in row],
            "route": [("web", "shop", "via planted@example.org")[each % 3] for each in row // 7],
        }
    )
    archive = reporter.Archive()
    for name, wrong in (("v1", 0.2), ("v2", np.where(customer == 3, 0.7, 0.04))):
        answers = table.assign(prediction=labels ^ (random.random(ROWS) < wrong))
        archive.record(answers, experiment="e", name=name, **options)
    return archive


def leaks(texts):
    return [
        text[max(0, at - 80) : at + 40] for text in texts for mark in MARKS if (at := text.find(mark)) >= 0
    ]


def test_no_output_has_a_personal_value(cli, site, pdf_pages):  # noqa: F811
    archive = plant(slices=["c4", "route", "account_no"], groups="手机")
    shown = [archive.runs().to_csv(), cli("site -o out/site").out, cli("show v2 --slice inbox").out]
    rule = "check v2 --baseline v1 --allow-regressions --require accuracy[inbox=*]>=0"
    for number, command in enumerate(("report v2", "compare v1 v2", "history e", "rank e", "digest", rule)):
        done = cli(f"{command} -o out/{number}.html -o out/{number}.md -o out/{number}.json")
        shown += [done.out, done.err]
    cli("compare v1 v2 --no-group -o draft.eml")
    for part in message_from_bytes(Path("draft.eml").read_bytes()).walk():
        if part.get_content_type() == "application/pdf":
            Path("attached.pdf").write_bytes(part.get_payload(decode=True))
        elif not part.is_multipart():
            shown.append(part.get_payload(decode=True).decode())
    shown += pdf_pages("attached.pdf")
    files = [path for path in Path("out").rglob("*") if path.is_file()]
    assert any(path.suffix == ".csv" for path in files)
    shown += [path.read_text(encoding="utf-8") for path in files]
    ask = site()
    for page in (
        "run?name=v2&slice=inbox&group=contact_name",
        "compare?baseline=v1&candidate=v2",
        "samples?run=v2",
        "samples?run=v2&format=csv",
        "samples?run=v2&baseline=v1&format=csv",
    ):
        shown.append(ask(f"/{page}").html)
    for page in (
        "run?name=v2&show=inbox",
        "run?name=v2&weight=inbox",
        "samples?run=v2&where=inbox=x",
        "samples?run=v2&where=text=x",
        "samples?run=v2&where=id=x",
        "samples?run=v2&where=account_no=<5",
    ):
        shown.append(ask(f"/{page}", 400).html)
    assert leaks(shown) == []
    assert sum("is late, so write to ***" in text for text in shown) > 3


def test_a_regression_counts_though_its_place_is_not_named(site):  # noqa: F811
    archive = plant(no_group=True)
    hidden, shown = (archive.compare("v1", "v2", show=show).to_dict() for show in (None, "inbox"))
    assert hidden["ship"] == shown["ship"] and not hidden["ship"]["recommended"]
    assert [each["found_regressions"][0]["where"] for each in (hidden, shown)] == [
        "inbox=#6",
        "inbox=planted3@example.org",
    ]
    assert not archive.check("v2", baseline="v1").passed
    assert set(archive.samples("v2", where="inbox=#6")["inbox"]) == {"planted3@example.org"}
    assert "100 samples" in site()(f"/samples?run=v2&where={quote('inbox=#6')}").title


def test_a_personal_column_serves_as_the_group():
    archive = plant(groups="手机")
    report = archive.report("v2").to_dict()
    worst = report["worst_groups"][0]
    assert report["sampling"]["groups"] == 40
    assert len(archive.samples("v2", errors=True, where={"手机": worst["name"]})) == worst["errors"]


def test_a_column_is_let_in_by_option_or_setting_and_export_has_all(cli):
    plant()
    cli("export v2 -o all.csv")
    assert all(mark in Path("all.csv").read_text(encoding="utf-8-sig") for mark in MARKS)

    def marks(options=""):
        cli(f"report v2 -o v2.html {options}")
        return {mark for mark in MARKS if mark in Path("v2.html").read_text(encoding="utf-8")}

    assert marks("--show contact_name") == {"Zqplant"}
    assert "no column 'inbx'" in cli("report v2 --show inbx", status=2).err
    assert marks("--show id") == {"1385550"}
    Path("reporter.toml").write_text('[experiments.e]\nshow = ["c4"]\n', encoding="utf-8")
    assert marks() == {"堼"}
    Path("reporter.toml").unlink()
    cli("amend v2 --show account_no")
    assert marks() == {"7700123"}
    cli("amend v2 --unset show")
    assert marks() == set()


def test_personal_ids_give_way_to_rows():
    frames = [np.r_[np.zeros(5), 0.9, np.zeros(5)]] * 4
    ids = [f"planted{each}@example.org" for each in range(4)]
    stream = reporter.evaluate([0, 0, 1, 1], frames=frames, ids=ids).to_dict()
    assert [(wake["row"], wake["id"]) for wake in stream["false_wakes"]] == [(1, None), (2, None)]
    table = pd.DataFrame({"full_name": ["Zqplant A", "Zqplant B"], "label": [0, 1], "prediction": [1, 0]})
    assert leaks([reporter.Archive().record(table, ids="full_name").save("r.html").read_text()]) == []


def test_numeric_ids_are_not_masked_for_resembling_a_phone_number():
    ids = [f"198-{chapter}-0001" for chapter in (209, 126831, 129977, 130001)]
    page = reporter.evaluate([0, 1, 0, 1], predictions=[1, 0, 1, 0], ids=ids).save("r.html").read_text()
    assert all(each in page for each in ids)
