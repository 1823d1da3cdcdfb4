import csv
import gzip
import io
import random
import re
import sys

import pytest

from reporter.options import RecordOptions
from reporter.readers.formats import delimited, json_files, lines
from reporter.readers.read import read


@pytest.mark.parametrize(
    "text",
    [
        "label,score\n1,0.9\n0,0.25",
        "label,score\r1,0.9\r0,0.25\r",
        "label,score\r\r\n1,0.9\r\r\n0,0.25\r\r\n",
        "sep=;\nlabel;score\n1,0;0,9\n0,0;0,25\n",
        'label,score\n1,"0,9"\n0,"0,25"\n',
        "label | score\n1 | 90 %\n0 | 25%\n",
        "  label   score\n      1    0.9\n      0   0.25\n",
        "# label score\n1.000000e+00 9.0e-01\n0.000000e+00 2.5e-01\n",
        'Label and score report\n"Model: a, b\nScore,\n\nlabel,score\n1,0.9\n   \n,\n0,0.25\n',
        ",,,\n,label,score,\n,1,0.9,\n,0,0.25,\n",
        "label,score,\n1,0.9\n0,0.25\n",
        '"","label","score"\n"1",1,0.9\n"2",0,0.25\n',
        "Unnamed: 0,label,score\n0,1,0.9\n1,0,0.25\n",
        "\ufefflabel,score\n1,0.9\n\ufefflabel,score\n0,0.25\n",
        '"True\nLabel", "Y-Score"\n"1" , "0.9"\n"0", "0.25"\n',
        "标签，分数\n1，０．９\n0，0.25\n",
    ],
)
def test_dialects(seen, text):
    found = seen(text)
    assert (found["labels"], found["scores"], found["columns"]) == (["1", "0"], [0.9, 0.25], {})


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("gbk", ["猫", "狗"]),
        ("gbk", ["A类", "B类"]),
        ("gb18030", ["合格", "缺陷𠀀"]),
        ("cp1252", ["Größe", "Maß"]),
        ("cp1252", ["café", "thé"]),
        ("cp1252", ["Äpfel", "Öl"]),
        ("utf-16-le", ["猫", "dog"]),
        ("utf-16-be", ["猫", "dog"]),
    ],
)
def test_encoding_is_guessed_and_stated(seen, encoding, names):
    found = seen(("label,pred\n" + "".join(f"{name},{name}\n" for name in names)).encode(encoding))
    assert (found["labels"], found["notices"]) == (names, ["encoding_guessed"])


def test_named_encoding(seen, refusal):
    data = "label,pred\nкот,кот\n".encode("koi8-r")
    assert seen(data, encoding="koi8-r")["labels"] == ["кот"]
    assert "line 2" in refusal(data, encoding="utf-8")
    assert "unknown" in refusal(data, encoding="klingon")


@pytest.mark.parametrize("names", [["é", "è"], ["✓", "✗"], ["ação", "não"]])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_utf8_and_marked_encodings_are_no_guess(seen, encoding, names):
    found = seen(("label,pred\n" + "".join(f"{name},{name}\n" for name in names)).encode(encoding))
    assert (found["labels"], found["notices"]) == (names, [])


@pytest.mark.parametrize("names", [["café", "thé"], ["Bär", "Löwe"], ["合格", "缺陷"]])
def test_utf8_with_a_damaged_byte_is_refused(refusal, names):
    rows = "".join(f"{name},{name}\n" for name in names).encode()
    data = b"label,pred\n" + rows + b"\xe9" + rows * 10
    assert "--encoding utf-8" in refusal(data)
    assert "line 4" in refusal(data, encoding="utf-8")


def test_bytes_in_no_usual_encoding_are_refused(refusal):
    assert "--encoding" in refusal("label,pred\nкот,кот\n".encode("koi8-r"))
    assert "line 3, has a zero byte" in refusal(b"label,pred\na,a\nb\0,b\n")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "2,345.5"], [1234, 2345.5]),
        (["1.234", "2.345,5"], [1234, 2345.5]),
        (["1 234,5", "−2"], [1234.5, -2]),
        (["97%", "5,7%"], [0.97, 0.057]),
        (["+1.234", "1E-3"], [1.234, 0.001]),
    ],
)
def test_numbers(seen, cells, values):
    assert seen(f"label\tscore\n1\t{cells[0]}\n0\t{cells[1]}\n")["scores"] == values


@pytest.mark.parametrize("other", ["7", "0.5"])
def test_a_comma_that_may_separate_thousands_is_refused(refusal, other):
    assert "line 2, column 'score': '1,234' is ambiguous" in refusal(f"label\tscore\n1\t1,234\n0\t{other}\n")


def test_kept_numbers_get_decimal_points(seen):
    assert seen("label;score;snr\n1;0,9;7,5\n0;0,1;10\n")["columns"] == {"snr": ["7.5", "10"]}


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Title\n\nlabel,score\n1,0.9\n0,x\n", 5),
        ("label,score\n\n1,0.9\n\n\n0,x\n", 6),
        ('label,score,note\n1,0.9,"a\nb\n\nc"\n0,x,d\n', 6),
        ("sep=,\r\nlabel,score\r\n1,0.9\r\n,\r\nlabel,score\r\n0,x\r\n", 6),
    ],
)
def test_line_numbers_are_the_editors(refusal, text, line):
    assert f"t.csv, line {line}, column 'score': 'x'" in refusal(text)


def test_line_numbers_hold_across_pieces(monkeypatch, refusal):
    monkeypatch.setattr(lines, "_PIECE_BYTES", 20)
    good = "1,0.9,a\n" * 9
    message = refusal(f'label,score,note\n{good}\n1,x,a\n{good}1\n{good}1,y,a\n1,0.9,"b\nc"\n{good}1,z,a\n')
    assert sorted(map(int, re.findall(r"line (\d+)", message))) == [12, 22, 32, 44]


def test_quoted_cells_span_lines(seen):
    found = seen('note,label,pred\r\n"say ""a"",\r\nthen b",a,b\r\n5" disk,b,b\r\n')
    assert (found["columns"], found["notices"]) == ({"note": ['say "a",\nthen b', '5" disk']}, [])


@pytest.mark.parametrize("last", ["z", '"y, z"', 'z"\nb,b,5" disk'])
def test_a_stray_quote_swallows_no_row(seen, last):
    found = seen(f'label,pred,note\na,a,"x\nb,b,y\na,b,{last}\n')
    assert (found["labels"][:3], found["notices"]) == (["a", "b", "a"], ["stray_quote"])


def test_rows_between_two_quotes_are_rows_among_tabs(seen):
    found = seen('label\tpred\tnote\na\ta\t"x\nb\tb\ty\nc\tb\tz"\n')
    assert (found["labels"], found["notices"]) == (["a", "b", "c"], ["stray_quote"])


@pytest.mark.parametrize("middle", ["b,b,y", "b,b"])
def test_valid_csv_whose_only_quotes_enclose_rows_is_refused(seen, refusal, middle):
    text = f'label,pred,note\na,a,"x\n{middle}\na,b,z"\n'
    assert "lines 2 to 4" in refusal(text)
    assert seen(text, as_is=("rows_in_quotes",))["labels"] == ["a"]


def test_rows_quoted_in_a_text_stay_text_where_the_writer_escapes(seen):
    found = seen('label,pred,note\na,a,"Examples:\nb,b,y\na,b,z"\nb,b,"yes, b"\n')
    assert (found["labels"], found["notices"]) == (["a", "b"], [])


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("position", range(3))
def test_what_a_csv_writer_wrote_is_read_back(seen, delimiter, position):
    chance = random.Random(position)
    phrases = [
        "Short reply.",
        "",
        "Price, size, and colour",
        'He said "no"',
        "x; y; z",
        "\t\treturn",
        "p|q|r",
    ]
    for _ in range(25):
        notes = [
            "\n".join(["Well", *chance.choices(phrases, k=chance.randint(0, 3))][:: chance.choice([1, -1])])
            for _ in range(chance.randint(2, 6))
        ]
        rows = [["label", "pred"], *([chance.choice("ab")] * 2 for _ in notes)]
        for row, note in zip(rows, ["note", *notes], strict=True):
            row.insert(position, note)
        csv.writer(written := io.StringIO(), delimiter=delimiter).writerows(rows)
        found = seen(written.getvalue())
        assert (found["columns"], found["notices"]) == ({"note": [note.strip() for note in notes]}, [])


def test_rows_above_the_header_are_mentioned(seen):
    assert seen("1,0.8\nlabel,score\n1,0.9\n")["notices"] == ["rows_above_header"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        ("label,score\n", "no rows"),
        ("label,score,score\n1,1,1\n", "columns 2 and 3 are each named 'score'"),
        ("label,pred\na,b\npred,label\na,a\n", "line 3: the header comes again"),
        ("label,score\n1,0,95\n", "decimal comma"),
        ("label,pred,note\na,a,x\na,b\n", "line 3: 2 fields"),
        ("1,0.9\n0,0.1\n", "Add a first line"),
        (b"\x93NUMPY\x01", "NumPy"),
        (gzip.compress(b"label,score\n1,0.9\n", mtime=0)[:-9], "gzip"),
    ],
)
def test_refusals(refusal, content, words):
    assert words in refusal(content)


def test_missing_file_and_folder(refusal, tmp_path):
    assert "no such file" in refusal(tmp_path / "absent.csv")
    assert str(tmp_path) in refusal(tmp_path)


def test_packed_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"label,score\n1,0.9\n"))))
    reading = read("-", RecordOptions())
    assert (reading.source.name, reading.samples.scores.tolist()) == ("stdin", [0.9])


def test_progress_rises_to_the_size_of_the_file(monkeypatch, inputs):
    monkeypatch.setattr(lines, "_PIECE_BYTES", 10_000)
    told, path = [], inputs / "wake-v1.csv"
    assert len(read(path, RecordOptions(), lambda *step: told.append(step)).samples) == 3000
    assert len(told) > 5
    assert told == sorted(told)
    assert told[-1] == (path.stat().st_size,) * 2


def test_clean_files_do_not_need_the_careful_path(inputs, load, monkeypatch):
    monkeypatch.delattr(delimited, "parse_carefully")
    monkeypatch.delattr(json_files, "read_lines_carefully")
    names = ["wake-v1.csv", "prob-columns-unsorted.csv", "paired-by-id-a.jsonl", "float32-threshold.parquet"]
    sources = ['"label","pred"\n"a, b","a, b"\n', *(inputs / name for name in names)]
    assert [load(source).source.format for source in sources] == ["csv", "csv", "csv", "jsonl", "parquet"]


def test_a_long_cell_of_many_lines_is_read_with_the_csv_modules_limit_left_alone(save):
    limit, essay = csv.field_size_limit(), "a line of text\n" * 20_000 + "the end"
    samples = read(save(f'label,pred,text\na,a,"{essay}"\nb,a,short\n'), RecordOptions()).samples
    assert samples.columns["text"].to_pylist() == [essay, "short"]
    assert csv.field_size_limit() == limit
