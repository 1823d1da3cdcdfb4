"""Folders of part files."""

import gzip
import json
from pathlib import Path

import pandas as pd
import pytest

from reporter.readers import limits

FRAME = pd.DataFrame({"id": list("abcd"), "label": [1, 0, 1, 0], "score": [0.9, 0.2, 0.6, 0.7]})
WRITERS = {
    "snappy.parquet": lambda frame: frame.to_parquet(),
    "csv": lambda frame: frame.to_csv(index=False).encode(),
    "csv.gz": lambda frame: gzip.compress(frame.to_csv(index=False).encode()),
    "json": lambda frame: frame.to_json(orient="records", lines=True).strip().encode(),
}


def folder(files, name="out"):
    for path, content in {"_SUCCESS": "", ".part-0.csv.crc": "crc", **files}.items():
        Path(name, path).parent.mkdir(parents=True, exist_ok=True)
        Path(name, path).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


@pytest.mark.parametrize("suffix", WRITERS)
def test_the_parts_give_what_one_file_would(seen, suffix):
    parts = {0: FRAME[:0], 1: FRAME[:1], 2: FRAME[1:3], 10: FRAME[3:]}
    path = folder({f"part-{number}-c000.{suffix}": WRITERS[suffix](part) for number, part in parts.items()})
    assert seen(path) == seen(FRAME)


def test_the_folders_of_a_partition_are_columns(seen):
    found = seen(
        folder(
            {
                "label=0/region=a%2Fb/part-0.csv": "score\n0.2\n",
                "label=1/region=__HIVE_DEFAULT_PARTITION__/part-0.csv": "score\n0.9\n0.8\n",
            }
        )
    )
    assert (found["labels"], found["columns"]) == (["0", "1", "1"], {"region": ["a/b", "", ""]})


def test_json_parts_may_differ_in_their_keys_and_types(seen):
    parts = {"part-0.json": '{"label":1,"score":1}\n', "part-1.json": '{"label":0,"score":0.25,"mic":"a"}\n'}
    found = seen(folder(parts))
    assert (found["scores"], found["columns"]) == ([1, 0.25], {"mic": ["", "a"]})


@pytest.mark.parametrize("cell", [r'"say \"hi\", C:\\"', r'"say ""hi"", C:\"'])
def test_quotes_are_read_as_spark_escapes_them_or_as_others_do(seen, cell):
    found = seen(folder({"part-0.csv": f'label,text,score\n1,{cell},0.9\n0,"",0.1\n'}))
    assert found["columns"] == {"text": ['say "hi", C:\\', ""]}


def test_a_folder_is_recorded_under_its_name_and_may_hold_the_labels(cli):
    folder({"part-0.csv": "id,score\na,0.9\n", "part-1.csv": "id,score\nb,0.1\n"})
    folder({"part-0.csv": "id,label\nb,0\na,1\n"}, "truth")
    report = cli("record out/ --labels-file truth --json").json
    assert (report["run"]["name"], report["counts"]) == ("out", {"tp": 1, "fp": 0, "fn": 0, "tn": 1})


GOOD = "label,score\n1,0.9\n0,0.1\n"


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"part-0.csv": GOOD, "part-1.csv": "label,score\n1,0.5\n0,x\n"}, "part-1.csv, line 3"),
        ({"part-0.csv": GOOD, "part-1.csv": "label,pred\n1,1\n"}, "part-0.csv lacks 'pred'"),
        ({"part-0.csv": "1,0.9\n0,0.1\n"}, "no header"),
        ({"part-0.csv": GOOD, "older.csv": GOOD}, "older.csv beside its part files"),
        ({"v1.csv": GOOD, "v2/part-0.csv": GOOD}, "no part files"),
        ({"part-0.csv": GOOD, "_temporary/0/part-1.csv": GOOD}, "its job failed"),
        ({"part-0.csv": GOOD, "_delta_log/0.json": "{}"}, "Delta table"),
        ({"part-0.snappy.orc": "ORC"}, "Write it as Parquet"),
        ({"part-0.json": ""}, "no rows"),
    ],
)
def test_refusals(refusal, files, words):
    assert words in refusal(folder(files))


def test_the_limits_hold_for_the_parts_together(refusal, monkeypatch):
    monkeypatch.setattr(limits, "ROWS", limits.Limit(3, "3 rows"))
    assert "out is past the limit of 3 rows" in refusal(folder({"part-0.csv": GOOD, "part-1.csv": GOOD}))


def part(write, task=0):
    return f"part-0000{task}-tid-{write}-5b1c-{task}-1-c000.csv"


def commit(added=(), removed=()):
    return json.dumps({"added": added, "removed": removed})


@pytest.mark.parametrize(
    "beside",
    [
        {"_started_2": "", part(2): "label,score\n1,0\n"},
        {part(1, 1): "label,score\n1,0\n"},
        {
            part(3): "label,score\n1,0\n",
            "_committed_3": commit([part(3)]),
            "_committed_1": commit([part(1)], [part(3)]),
        },
    ],
    ids=["a failed write", "a task that was tried twice", "an overwritten write"],
)
def test_only_the_parts_that_databricks_committed_count(seen, beside):
    whole = {"_started_1": "", "_committed_1": commit([part(1)]), part(1): FRAME.to_csv(index=False)}
    assert seen(folder(whole | beside)) == seen(FRAME)


def test_parts_whose_markers_were_vacuumed_count(seen):
    files = {part(1): FRAME.to_csv(index=False), "_committed_vacuum9": commit(removed=[part(2)])}
    assert seen(folder(files)) == seen(FRAME)


def test_a_part_that_is_given_alone_is_read_as_in_its_folder(seen):
    path = folder({"part-0.csv": 'label,score,text\n1,0.9,"a \\"b\\", c"\n0,0.2,d\n'})
    assert seen(path / "part-0.csv") == seen(path)
