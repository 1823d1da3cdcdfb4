"""Every way of writing several labels gives the same samples."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

from reporter.errors import InputError
from reporter.options import RecordOptions
from reporter.readers.read import read, read_arrays

NAMES = ("bug", "docs", "user interface")
TRUTH = np.array([[1, 1, 0], [0, 0, 0], [0, 0, 1], [1, 0, 1], [0, 1, 0], [1, 0, 0]])
SCORES = np.array(
    [[0.9, 0.2, 0.1], [0.1, 0.2, 0.3], [0.6, 0.1, 0.7], [0.8, 0.1, 0.9], [0, 0.4, 0.2], [1, 0, 0]]
)
GIVEN = (SCORES >= 0.5) * 1


def sets(flags):
    return [[name for name, on in zip(NAMES, row, strict=True) if on] for row in flags]


def columns(values, pattern):
    return {pattern.format(name): own for name, own in zip(NAMES, values.T, strict=True)}


def reading_of(source, **options):
    if isinstance(source, str):
        Path("run.csv").write_text(source, encoding="utf-8")
    elif isinstance(source, dict):
        pd.DataFrame(source).to_csv("run.csv", index=False)
    path = source if isinstance(source, Path) else "run.csv"
    return read(path, RecordOptions(**{"multi_label": True} | options))


def codes(reading):
    return [notice.code for notice in reading.source.notices]


def assert_read(reading, predictions=None, scores=None):
    samples = reading.samples
    assert samples.classes == NAMES and np.array_equal(samples.labels, TRUTH)
    for found, expected in ((samples.predictions, predictions), (samples.probabilities, scores)):
        assert found is None if expected is None else np.array_equal(found, expected)


@pytest.mark.parametrize(
    "write",
    [
        "|".join,
        " | ".join,
        ";".join,
        ", ".join,
        "、".join,
        str,
        lambda own: str(tuple(own)),
        lambda own: str(set(own)),
        lambda own: str(np.array(own)),
        lambda own: str([*np.array(own)]),
        lambda own: f"[{', '.join(own)}]",
        lambda own: f"{{{','.join(own)}}}",
        lambda own: str({name: int(name in own) for name in NAMES}),
    ],
)
def test_labels_in_one_cell(write):
    assert_read(reading_of({"labels": map(write, sets(TRUTH)), "prediction": map(write, sets(GIVEN))}), GIVEN)


@pytest.mark.parametrize(
    "write",
    [
        str,
        lambda row: str(row.tolist()),
        lambda row: str((row > 0).tolist()),
        lambda row: "|".join(map(str, row)),
        lambda row: str(np.flatnonzero(row).tolist()),
        lambda row: "|".join(f"LABEL_{at}" for at in np.flatnonzero(row)),
    ],
)
def test_labels_by_position_take_the_given_names(write):
    table = {"label": map(write, TRUTH), "prediction": map(write, GIVEN), "scores": SCORES.tolist()}
    assert_read(reading_of(table, class_names=NAMES), GIVEN, SCORES)


@pytest.mark.parametrize(
    ("true", "predicted", "scored"),
    [
        ("label_{}", "pred_{}", "prob_{}"),
        ("y_true_{}", "y_pred_{}", "y_score_{}"),
        ("{}", "{}_pred", "{}_score"),
        ("is_{}", "pred_{}", "pred_prob_{}"),
    ],
)
def test_a_column_for_each_label(true, predicted, scored):
    table = columns(TRUTH > 0, true) | columns(GIVEN, predicted) | columns(SCORES, scored)
    reading = reading_of({"age": range(20, 26), **dict(reversed(table.items()))})
    assert_read(reading, GIVEN, SCORES)
    assert list(reading.samples.columns) == ["age"]


def test_a_flag_that_the_model_does_not_speak_of_is_kept_as_a_column():
    reading = reading_of({"male": [0, 1] * 3} | columns(TRUTH, "{}") | columns(SCORES, "pred_{}"))
    assert_read(reading, scores=SCORES)
    assert list(reading.samples.columns) == ["male"] and codes(reading) == ["label_columns_left_out"]


def test_typed_formats():
    by_name = [dict(zip(NAMES, row, strict=True)) for row in SCORES.tolist()]
    ranked = [[{"label": name, "score": row[name]} for name in sorted(row, key=row.get)] for row in by_name]
    for scores in (by_name, ranked):
        frame = pd.DataFrame({"tags": sets(TRUTH), "scores": scores})
        frame.to_parquet("run.parquet")
        frame.to_json("run.jsonl", orient="records", lines=True)
        for name in ("run.parquet", "run.jsonl"):
            assert_read(reading_of(Path(name)), scores=SCORES)
    np.savez("run.npz", labels=TRUTH > 0, scores=SCORES, classes=NAMES)
    assert_read(reading_of(Path("run.npz")), scores=SCORES)


def test_a_file_of_labels_is_joined_by_id():
    pd.DataFrame({"id": range(6), "site": "x"} | columns(TRUTH, "{}"))[::-1].to_csv("truth.csv", index=False)
    reading = reading_of({"id": range(6)} | columns(SCORES, "{}"), labels_file=Path("truth.csv"))
    assert_read(reading, scores=SCORES)
    assert list(reading.samples.columns) == ["site"]


def test_files_of_one_column_are_joined_by_line_with_their_blank_lines():
    truth, given = ("".join(f"{'|'.join(own)}\n" for own in sets(flags)) for flags in (TRUTH, GIVEN))
    Path("truth.csv").write_text(f"label\n{truth}")
    assert_read(reading_of(f"prediction\n{given}", labels_file=Path("truth.csv"), no_id=True), GIVEN)


def test_an_empty_row_is_a_sample_only_where_it_could_be_one():
    kept = reading_of("label,prediction\na|b,a\n,\nb,\n")
    assert len(kept.samples) == 3 and codes(kept) == ["empty_rows_kept"]
    assert len(reading_of("id,label,prediction\n1,a|b,a\n,,\n2,,\n").samples) == 2


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["clear road", "road", "clear"], ("clear", "road")),
        (["red wine", "ale", "dry gin"], ("ale", "dry gin", "red wine")),
        (["a, b|c", "c", "a, b"], ("a, b", "c")),
        (["__label__a __label__b"] * 2, ("a", "b")),
        (["428.0|401.9", "250.01|401.9", "428.0"], ("250.01", "401.9", "428")),
    ],
)
def test_what_parts_the_labels_of_a_cell(cells, classes):
    assert reading_of({"label": cells, "prediction": cells}).samples.classes == classes


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (
            "label_a,label_b,pred_a,pred_b\n1,0,1,0\n1,2,0,1\n0,1,0,1\n",
            {},
            "line 3, column 'label_b': '2' is not 0 or 1",
        ),
        (
            "label,score_a,score_b\na,0.1,0.2\nb,0.3,\n",
            {},
            "line 3, column 'score_b': '' is not a finite number",
        ),
        ("label,score_a,score_b\na|c,0.1,0.2\n", {}, "nothing for 'c'"),
        (
            "label,prediction\n['a'],['a']\n['b'],[]\n['a',[]\n",
            {},
            "line 4, column 'label'.* not a whole list",
        ),
        (
            "label,prediction\n[1 0 0],[1 0 0]\n[0 1 0],[0 0]\n[0 1 1],[0 1 1]\n",
            {},
            "line 3, column 'prediction'",
        ),
        ("label,scores\na|b,[0.1 0.2]\nb,[0.3 0.4]\n", {}, "--class-names"),
        ("label,prediction\na|b,0|2\nb,3\n", {}, "shares no label"),
        ("label,prediction\na|b,0.25\nb,0.75\n", {}, "holds numbers such as"),
        ("label,score\na|b,0.25\n", {}, "no predictions and no scores"),
        ("id,label,prediction\n1,,a\n", {}, "no sample has a true label"),
        ("label,prediction\na|b,a\n", {"positive": "a"}, "--positive is for runs with one label"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(text, options, message):
    with pytest.raises(InputError, match=message):
        reading_of(text, **options)


def test_rows_are_skipped_ignored_and_folded():
    text = "label_a,label_b,prediction\n1,0,A\n1,-1,a\n0,1,a|b\n1,?,b\n1,1,b\n"
    reading = reading_of(text, skip_invalid=True, ignore_label=("-1",), fold_labels=True)
    assert (reading.source.skipped, reading.source.ignored, reading.samples.classes) == (1, 0, ("a", "b"))
    assert reading.samples.predictions.tolist() == [[True, False], [True, False], [True, True], [False, True]]
    assert reading.samples.columns["unknown_labels"].to_pylist() == ["[]", '["b"]', "[]", "[]"]


@pytest.mark.parametrize(
    ("cells", "warned"),
    [
        (["a|b", "a", "c"], True),
        (["a,b", "a", "b", "b,a"], True),
        (["tench, Tinca tinca", "goldfish, Carassius auratus"], False),
        (["red wine", "red", "white wine"], False),
        (["(0, 5]", "(5, 9]"], False),
        (["x|1", "y|2"], False),
    ],
)
def test_cells_with_several_labels_are_known_without_the_option(cells, warned):
    reading = reading_of(
        {"label": cells, "prediction": cells}, multi_label=False, as_is=("looks_multi_label",)
    )
    assert ("looks_multi_label" in codes(reading)) == warned


@pytest.mark.parametrize(
    "table",
    [
        {"label": ["a|b", "a", ""], "prediction": ["a"] * 3},
        {"label": sets(TRUTH), "prediction": sets(GIVEN)},
        columns(TRUTH, "label_{}") | columns(SCORES, "score_{}"),
    ],
)
def test_a_refusal_without_the_option_names_it(table):
    with pytest.raises(InputError, match="--multi-label"):
        reading_of(table, multi_label=False)


@pytest.mark.parametrize(
    ("shape", "classes"),
    [
        (np.array, NAMES),
        (lambda flags: flags > 0, NAMES),
        (csr_matrix, NAMES),
        (np.ndarray.tolist, NAMES),
        (lambda flags: pd.DataFrame(flags > 0, columns=NAMES), None),
        (sets, NAMES),
        (lambda flags: pd.Series(map(set, sets(flags))), NAMES),
    ],
)
def test_arrays(shape, classes):
    by_label = [np.c_[1 - own, own] for own in SCORES.T]
    for scores in (SCORES, SCORES.tolist(), by_label, pd.DataFrame(SCORES, columns=NAMES).iloc[:, ::-1]):
        arguments = {"predictions": shape(GIVEN), "scores": scores, "classes": classes}
        assert_read(
            read_arrays(shape(TRUTH), **arguments, options=RecordOptions(multi_label=True)), GIVEN, SCORES
        )


def test_labels_that_are_numbers_are_not_taken_for_positions():
    options = RecordOptions(multi_label=True)
    samples = read_arrays(pd.DataFrame(TRUTH, columns=[2, 0, 1]), scores=SCORES, options=options).samples
    assert np.array_equal(samples.labels, TRUTH[:, [1, 2, 0]])
    assert np.array_equal(samples.probabilities, SCORES[:, [1, 2, 0]])
    samples = read_arrays([[1, 3], [2]], predictions=[[1], [2]], classes=[1, 2, 3], options=options).samples
    assert samples.predictions.tolist() == [[True, False, False], [False, True, False]]
