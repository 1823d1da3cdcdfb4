"""The search of texts and spans of numbers, and the count of where errors are. All data is simulated."""

from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reporter
from reporter.errors import InputError
from reporter.measure import texts as word_reading
from reporter.measure.texts import WordIndex, holding
from tests.web.conftest import site  # noqa: F401

ROWS = 1500


def messages(word="Refund", gap=" ", signs="abcdefghij"):
    """One in ten has the word."""
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list(signs), 4 if gap else 2)) for _ in range(150)]
    rows = [list(random.choice(words, random.integers(4, 30))) for _ in range(ROWS)]
    for row in rows[::10]:
        row.insert(2, word)
    return pd.DataFrame(
        {"id": range(ROWS), "text": map(gap.join, rows), "label": random.integers(2, size=ROWS)}
    )


def answered(table, chances, seed=1):
    return table.assign(
        prediction=table["label"] ^ (np.random.default_rng(seed).random(len(table)) < chances)
    )


def with_a_weak_word(*parts):
    return answered(messages(*parts), np.where(np.arange(ROWS) % 10, 0.05, 0.5))


def places(document, key="weak_spots"):
    return [each["where"] for each in document[key]]


@given(st.lists(st.text("aB é,_1退款。か😀\n", max_size=12), min_size=1, max_size=12))
def test_the_index_and_a_filter_agree_on_every_word(texts):
    cells = pa.chunked_array([texts[:3], texts[3:]], pa.string())
    index = WordIndex.of(cells, 1)
    for place, word in enumerate(index.words):
        assert index.rows_with(place).tolist() == np.flatnonzero(holding(cells, word)).tolist() != []


def test_a_large_column_is_indexed_in_blocks_from_a_sample(monkeypatch):
    monkeypatch.setattr(word_reading, "_CHARACTERS_SAMPLED", 20_000)
    monkeypatch.setattr(word_reading, "_CHARACTERS_IN_A_BLOCK", 10_000)
    index = WordIndex.of(pa.chunked_array([messages()["text"].tolist()]), 30)
    place = index.words.index("refund")
    assert len(index.blocks) > 5
    assert index.rows_with(place).tolist() == list(range(0, ROWS, 10))
    assert index.sums(np.arange(ROWS, dtype=float)[:, None])[place] == sum(range(0, ROWS, 10))


@pytest.mark.parametrize(
    ("parts", "where"),
    [((), "text~refund"), (("支付宝", "", "天地玄黄宇宙洪荒日月盈昃辰宿列张"), "text~支付宝")],
)
def test_a_word_is_named_once_and_can_be_pasted(parts, where, site):  # noqa: F811
    archive = reporter.Archive()
    report = archive.record(with_a_weak_word(*parts), name="a", fold_labels=True)
    found = report.to_dict()
    assert places(found) == [where] and set(places(found, "error_sources")) == {where}
    assert len(archive.samples("a", where=where.upper())) == found["weak_spots"][0]["samples"] == 150
    rule = archive.check("a", require=f"accuracy[{where}] >= 0.9").to_dict()["rules"][0]
    assert (rule["where"], rule["passed"]) == (where, False)
    ask = site()
    address = dict(ask("/run?name=a").links("samples"))[f"“{where[5:]}” in text"]
    assert "misses of a" in ask(address).title
    assert "150 samples" in ask(f"/samples?run=a&where={quote(where)}").title
    assert f"text 含“{where[5:]}”" in str(report.worded(lang="zh"))


def test_words_and_lengths_combine_in_a_filter():
    table = pd.DataFrame({"text": ["No refund!", "refunds", "a REFUND, please", "~5"], "a~b": list("xxyy")})
    archive = reporter.Archive()
    archive.record(table.assign(label=[0, 1, 0, 1], prediction=1), name="a")

    def texts(where):
        return sorted(archive.samples("a", where=where)["text"])

    assert texts("text~refund") == texts({"text": "~refund"}) == ["No refund!", "a REFUND, please"]
    assert texts("text~refund, length(text)=≥11") == texts("[a~b=y][text~a refund]") == ["a REFUND, please"]
    assert texts("text=~5") == ["~5"]
    assert archive.check("a", require="accuracy[text~refunds][length(text)=<9] >= 0.9").passed
    with pytest.raises(InputError, match="has the word 'fund' in text"):
        texts("text~fund")


@pytest.mark.parametrize("column", ["length(text)", "chars"])
def test_a_loss_that_is_spread_over_ranges_is_found_as_one(column):
    table = messages()
    lengths = table["text"].str.len()
    if column == "chars":
        table = table.drop(columns="text").assign(chars=lengths)
    archive, is_long = reporter.Archive(), lengths >= lengths.quantile(0.4)
    archive.record(answered(table, 0.21), name="a")
    archive.record(answered(table, np.where(is_long, 0.38, 0.15)), name="b")
    (found,) = archive.compare("a", "b").to_dict()["found_regressions"]
    assert found["where"].startswith(f"{column}=≥") and found["samples"] > 0.5 * ROWS
    assert len(archive.samples("b", where=found["where"])) == found["samples"]


def test_even_errors_name_no_place():
    found = reporter.Archive().record(answered(messages(), 0.1)).to_dict()
    assert (found["weak_spots"], found["error_sources"], found["search"]["texts"]) == ([], [], ["text"])


def test_no_word_comes_from_a_personal_column_an_address_or_the_models_own_text():
    table = with_a_weak_word("planted@example.org")
    table["customer_name"] = with_a_weak_word("Planted")["text"]
    table["reply"] = table["text"] + " so it is " + table["prediction"].astype(str)
    found = reporter.Archive().record(table, show=["customer_name", "text"]).to_dict()
    assert [where for where in places(found) + places(found, "error_sources") if "~" in where] == []
    assert found["search"]["left_out"] == {"customer_name": "unique", "reply": "outcome"}


def test_a_phrase_behind_most_false_wakes_is_counted_where_groups_allow_no_test():
    row = np.arange(600)
    phrases = np.where(row < 300, "hey robin", np.take(["hey robert", *"abcdefghijklmn"], row % 15))
    wrong = (row >= 300) & (row % 15 == 0) & (row < 510) | np.isin(row, (301, 402, 503, 599))
    table = pd.DataFrame(
        {"speaker": row % 4, **dict.fromkeys("wxyz", "-"), "phrase": phrases, "label": row < 300}
    )
    report = reporter.Archive().record(table.assign(prediction=(row < 300) | wrong), groups="speaker")
    (source,) = report.to_dict()["error_sources"]
    assert [source[key] for key in ("where", "metric", "errors", "samples")] == [
        "phrase=hey robert",
        "far",
        14,
        20,
    ]
    assert source["share"] == 14 / 18 and report.to_dict()["weak_spots"] == []
    assert "hold 14 of its 18" in " ".join(str(report).split())
    report.save("r.html")
    assert ">phrase</th>" in Path("r.html").read_text(encoding="utf-8")


def test_a_stream_counts_firings_and_a_detector_its_kinds_of_negative():
    labels = ["wake"] * 40 + ["music"] * 10 + ["speech"] * 90
    quiet, twice = np.zeros(200), np.isin(np.arange(200), (10, 150)) * 0.9
    frames = [quiet if label == "speech" else twice for label in labels]
    found = reporter.evaluate(labels, frames=frames, durations=[2] * 140, positive="wake", threshold=0.5)
    (source,) = found.to_dict()["error_sources"]
    assert (source["where"], source["errors"], source["samples"]) == ("y_true=music", 20, 10)
