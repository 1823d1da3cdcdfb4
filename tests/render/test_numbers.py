import operator
import re
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reporter
from reporter.render import numbers
from reporter.render.limits import Limit
from reporter.render.words import CASES, Words


@pytest.mark.parametrize(
    ("rate", "samples", "text"),
    [
        (0.985, 200, "98.5%"),
        (2 / 3, 6, "67%"),
        (0.9294, 10_000, "92.94%"),
        (0.0, 10**6, "0%"),
        (1.0, 200, "100%"),
        (1e-6, 10**6, "0.0001%"),
        (0.000134, 10**6, "0.013%"),
        (1 - 1e-6, 10**6, "99.9999%"),
    ],
)
def test_a_percentage_has_the_digits_that_the_samples_support(rate, samples, text):
    assert numbers.percent(rate, samples) == text


@given(st.integers(2, 50_000_000), st.data())
def test_only_a_true_0_or_100_prints_as_such(samples, data):
    rate = data.draw(st.sampled_from([1, samples // 2, samples - 1])) / samples
    assert 0 < float(numbers.percent(rate, samples)[:-1]) < 100
    assert 0 < float(numbers.decimal_numbers([rate], samples)[0]) < 1


def test_rounding_never_carries_p_across_the_line():
    assert [numbers.p_value(p) for p in (0.04999, 0.05, 1e-9, 1)] == ["0.049", "0.05", "<0.001", "1.00"]


def number(text):
    return Decimal(text.removesuffix("%").replace(",", "")) / (100 if "%" in text else 1)


SIGNS = {"<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt}
limits = st.tuples(
    st.sampled_from(list(SIGNS)), st.sampled_from(["0.001", "0.01", "0.025", "0.0333", "0.95", "0.995"])
)


@settings(max_examples=300)
@given(st.integers(2, 3_000_000), st.lists(limits, max_size=3), st.lists(st.floats(0, 1), max_size=3))
def test_a_column_has_one_number_of_decimals_and_no_more_than_it_takes_to_cross_no_limit(
    samples, limits, shares
):
    near = [float(limit) + step / samples for _, limit in limits for step in (-1, 0, 1)]
    rates = [Fraction(round(share * samples), samples) for share in (*shares, *near) if 0 <= share <= 1]
    words = Words().with_limits(Limit("far", sign, float(limit)) for sign, limit in limits)

    def are_true(texts):
        return all(
            (shown in (0, 1)) == (rate in (0, 1))
            and all(
                SIGNS[sign](shown, Fraction(at)) == SIGNS[sign](rate, Fraction(at)) for sign, at in limits
            )
            for shown, rate in zip(map(Fraction, map(number, texts)), rates, strict=True)
        )

    def decimals_of(texts):
        return {len(text[:-1].partition(".")[2]) for text in texts if text not in ("0%", "100%")}

    texts = words.values("far", list(map(float, rates)), samples)
    assert are_true(texts) and len(decimals_of(texts)) <= 1
    usual = max(decimals_of(Words().values("far", list(map(float, rates)), samples)), default=0)
    for fewer in range(usual, max(decimals_of(texts), default=0)):
        assert not are_true([f"{float(rate) * 100:.{fewer}f}%" for rate in rates])


@settings(max_examples=100)
@given(
    st.sampled_from(["fa_per_hour", "auc", "cost", "latency_ms"]),
    st.sampled_from(list(SIGNS)),
    st.sampled_from([0.1, 0.5, 2, 12, 1500]),
    st.sampled_from([-1e-3, -1e-7, 0, 1e-7, 1e-3]),
)
def test_no_other_kind_of_value_crosses_a_limit_either(metric, sign, limit, off):
    value = limit * (1 + off)
    text = Words().with_limits([Limit(metric, sign, limit)]).value(metric, value, 1000)
    shown = number(text) / (CASES if metric == "cost" else 1)
    assert SIGNS[sign](shown, Decimal(str(limit))) == SIGNS[sign](value, limit)


def accepting(false_accepts):
    """So many of 5,000 negatives have a score over 0.6."""
    scores = [0.9] * 900 + [0.7] * 57 + [0.1] * 43 + [0.7] * false_accepts + [0.2] * (5000 - false_accepts)
    return pd.DataFrame({"id": range(6000), "label": [1] * 1000 + [0] * 5000, "score": scores})


def percentages(report):
    pages = report.save("r.html").read_text().split("<main>")[1], report.save("r.md").read_text(), str(report)
    text = re.sub(r'<script.*?</script>|style="[^"]*"', "", " ".join(pages), flags=re.DOTALL)
    return set(re.findall(r"\d+\.\d+%", text))


def test_a_usual_budget_is_not_crossed_in_any_form_and_nothing_else_gains_digits():
    archive = reporter.Archive()
    report = archive.record(accepting(51), name="over", threshold=0.6)
    assert {"1.02%", "95.7%"} <= percentages(report) and "1.0%" not in percentages(report)
    assert "1.02%" in percentages(archive.history("default"))
    plain = percentages(archive.record(accepting(75), name="plain", threshold=0.6))
    assert {len(text.partition(".")[2]) for text in plain} == {len("0%")}


@pytest.mark.parametrize("source", ["recorded", "tuned elsewhere", "target", "requirement"])
def test_the_teams_own_limit_is_not_crossed(source):
    archive, frame = reporter.Archive(), accepting(101)
    match source:
        case "recorded":
            archive.record(frame, name="v1", threshold="far=2%")
            report = archive.report("v1", threshold=0.6)
        case "tuned elsewhere":
            archive.record(accepting(99).iloc[1:], name="dev", threshold="far=2%")
            archive.record(frame, name="v1", threshold_from="dev")
            report = archive.report("v1")
        case "target":
            Path("reporter.toml").write_text('[experiments.default.check]\nrequire = ["far <= 2%"]')
            reporter.Archive().record(frame, name="v1", threshold=0.6)
            report = reporter.Archive().history("default")
        case "requirement":
            archive.record(frame, name="v1", threshold=0.6)
            report = archive.check("v1", require="far <= 2%")
    assert "2.02%" in percentages(report) and "2.0%" not in percentages(report)
