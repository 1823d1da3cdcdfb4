"""Seeded: one table gives the same samples however it is saved, and damage never gives a crash."""

import csv
import gzip
import io
import random

import numpy as np
import pandas as pd
import pytest

from reporter.errors import ReporterError
from reporter.model.answers import NO_ANSWER
from reporter.options import RecordOptions
from reporter.readers.formats import delimited, json_files
from reporter.readers.formats.choose import read_outputs
from reporter.readers.table import silent

CLASSES = [
    ["0", "1"],
    ["no", "yes"],
    ["NA", "None", "null"],
    ["01", "1", "10"],
    ["合格", "缺陷", "待 定"],
    ["a,b", 'say "c"', "d;e|f"],
]
NOTES = [
    "plain",
    "two words",
    "a,b;c|d",
    '5" disk',
    '"quoted"',
    "first\nsecond",
    "tab\there",
    "NA",
    "007",
    "安静",
]


def random_table(seed):
    """A DataFrame, and the reading that it should give."""
    chance = random.Random(seed)
    classes, count = CLASSES[seed % len(CLASSES)], chance.randint(6, 25)
    labels = classes + chance.choices(classes, k=count - len(classes))
    columns = {"id": [str(2**53 + row) for row in chance.sample(range(99), count)], "label": labels}
    columns["note"] = chance.choices(NOTES[: chance.choice([2, len(NOTES)])], k=count)
    right = {"labels": labels, "ids": columns["id"], "columns": {"note": columns["note"]}}
    if len(classes) == 2:
        right["scores"] = columns["score"] = [round(chance.random(), 6) for _ in labels]
    else:
        shares = np.random.default_rng(seed).dirichlet([1] * len(classes), count).round(6)
        right["predictions"] = columns["prediction"] = [classes[best] for best in shares.argmax(axis=1)]
        columns |= {f"prob_{name}": shares[:, at] for at, name in enumerate(classes)}
        right["by_class"] = {name: shares[:, at].tolist() for at, name in enumerate(classes)}
    return pd.DataFrame({name: columns[name] for name in chance.sample(list(columns), len(columns))}), right


def as_bytes(write, **options):
    buffer = io.BytesIO()
    write(buffer, **options)
    return buffer.getvalue()


def every_format(frame):
    yield frame.to_csv(index=False).encode()
    yield gzip.compress(frame.to_csv().encode(), mtime=0)
    yield frame.to_csv(sep=";", decimal=",", quoting=csv.QUOTE_NONNUMERIC).encode("utf-16")
    yield frame.to_json(orient="records", lines=True).encode()
    for orient in ("records", "columns", "index", "split"):
        yield frame.to_json(orient=orient, indent=len(orient) % 2, force_ascii=False).encode()
    yield as_bytes(frame.to_parquet)
    yield as_bytes(frame.to_excel, startrow=2, startcol=1)


def every_dialect(frame, chance):
    for delimiter in ",;\t| ":
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "gb18030"):
            text = frame.rename(columns={"label": chance.choice(["label", "True Label", "Y_TRUE"])}).to_csv(
                sep=delimiter,
                index=delimiter != " " and chance.random() < 0.3,
                decimal=chance.choice(".,"),
                quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
                if delimiter != " "
                else csv.QUOTE_NONNUMERIC,
                lineterminator="\n",
            )
            above = chance.choice(["", "", "Model results\n\n", f"sep={delimiter}\n"])
            below = chance.choice(["", "\n\n", text.partition("\n")[0], delimiter * 2 + "\n"])
            yield (above + text + below).replace("\n", chance.choice(["\n", "\r\n", "\r"])).encode(encoding)


@pytest.fixture
def assert_paths_agree(save, seen, monkeypatch):
    """Holds the quick parsers to the careful ones: the same raw table, or else the same outcome."""

    def raw(content):
        table = read_outputs(save(content), RecordOptions(), silent)[0]
        return vars(table) | {"place": [table.place(row) for row in range(len(table))]}

    def outcome(read, content):
        try:
            return read(content)
        except ReporterError as error:
            return str(error)

    def by_each_path(read, content):
        quickly = outcome(read, content)
        with monkeypatch.context() as patch:
            patch.setattr(delimited, "parse_quickly", lambda *_: None)
            patch.setattr(json_files, "read_lines_quickly", lambda *_: None)
            return quickly, outcome(read, content)

    def assert_agree(files):
        tables = [by_each_path(raw, content) for content in files]
        assert not all(isinstance(quickly, str) for quickly, _ in tables)
        for content, (quick_table, careful_table) in zip(files, tables, strict=True):
            if quick_table != careful_table:
                quickly, carefully = by_each_path(seen, content)
                assert quickly == carefully, content

    return assert_agree


@pytest.mark.parametrize("seed", range(len(CLASSES)))
def test_one_table_in_every_format_and_dialect(seen, assert_paths_agree, seed):
    frame, right = random_table(seed)
    first = seen(frame)
    by_class = dict(
        zip(first["classes"], np.transpose(first.get("probabilities", [])).tolist(), strict=False)
    )
    assert {key: (first | {"by_class": by_class})[key] for key in right} == right
    files = [*every_format(frame), *every_dialect(frame, random.Random(seed))]
    for content in files:
        found = seen(content)
        assert set(found["notices"]) <= {"encoding_guessed"}, content
        assert found | {"notices": []} == first, content
    assert_paths_agree(files)


def damage(content, chance):
    data = bytearray(content)
    for _ in range(chance.choice([1, 1, 2, 6])):
        at = chance.randrange(len(data) + 1)
        pieces = [
            b"",
            b'"',
            b"\n",
            b",",
            b" ",
            b"[",
            b"{",
            b"\0",
            b"-",
            b"e999",
            chance.randbytes(1),
            data[at - 20 : at],
        ]
        data[at : at + chance.choice([0, 1, 1, 1, 9, len(data)])] = chance.choice(pieces)
    return bytes(data)


def check_invariants(samples):
    assert len(set(samples.classes)) == len(samples.classes)
    for codes, lowest in ((samples.labels, 0), (samples.predictions, NO_ANSWER)):
        assert codes is None or (
            len(codes) == len(samples) > 0 and lowest <= codes.min() <= codes.max() < len(samples.classes)
        )
    for numbers in (samples.scores, samples.probabilities):
        assert numbers is None or (len(numbers) == len(samples) and np.isfinite(numbers).all())
    assert samples.probabilities is None or samples.probabilities.shape[1] == len(samples.classes)
    assert samples.ids is None or len(set(samples.ids.to_pylist())) == len(samples)
    assert all(len(column) == len(samples) for column in samples.columns.values())


@pytest.mark.parametrize("seed", range(6))
def test_damaged_bytes_give_a_result_or_a_refusal(load, inputs, seed):
    chance = random.Random(seed)
    cases = [(content, {}) for content in every_format(random_table(seed)[0])] + [
        (b'{"label": 1, "probs": [0.2, 0.8]}\n{"label": 0, "probs": [0.6, 0.4]}\n', {}),
        (b"label\tprobs\na\t{'a': 0.2, 'b': 0.8}\nb\t{'a': 0.6, 'b': 0.4}\n", {}),
        (b"1 0.9\n-1 0.1\n-1 0.3\n", {"format": "bob"}),
        (b"a 0.9\nb 0.1\n", {"impostors": inputs / "kaldi-scores.txt"}),
        (b",a,b\na,5,2\nb,0,3\n", {"format": "confusion"}),
        ((inputs / "submission.csv").read_bytes(), {"labels_file": inputs / "truth.csv"}),
        (
            (inputs / "kaldi-scores.txt").read_bytes(),
            {"format": "kaldi", "labels_file": inputs / "kaldi-trials.txt"},
        ),
    ]
    readings = []
    for content, options in cases * 10:
        try:
            readings.append(load(damage(content, chance), skip_invalid=chance.random() < 0.5, **options))
        except ReporterError as error:
            assert str(error)
    assert readings
    for reading in readings:
        check_invariants(reading.samples)


@pytest.mark.parametrize("seed", range(6))
def test_both_paths_agree_on_damaged_text(assert_paths_agree, seed):
    chance, frame = random.Random(seed), random_table(seed)[0].replace("first\nsecond", "one line")
    texts = [frame.to_csv(), frame.to_csv(sep=" ", index=False), frame.to_json(orient="records", lines=True)]
    assert_paths_agree([damage(text.encode(), chance) for text in texts * 15])
