"""Roles, classes, ids and probabilities: the path that all formats share."""

import re

import pyarrow as pa
import pytest

from reporter.errors import InputError
from reporter.readers.columns.ids import refuse_duplicates


def test_two_candidates_are_refused_until_one_is_named(refusal, seen):
    text = "Label,Target,score\n1,0,0.9\n0,1,0.1\n"
    assert "'Label', 'Target'" in refusal(text)
    assert seen(text, label="target")["columns"] == {"Label": ["1", "0"]}
    assert "Did you mean 'Target'" in refusal(text, label="targt")


def test_columns_are_kept_unless_dropped(seen):
    text = "path,id,label,score,secs,who\np,a,1,0.9,1.5,me\n"
    found = seen(text, drop=("who",), duration="secs", slices=("label",))
    assert (found["ids"], found["durations"]) == (["a"], [1.5])
    assert found["columns"] == {"path": ["p"], "label": ["1"], "secs": ["1.5"]}


def test_a_negative_duration_is_invalid(refusal):
    assert "'-1' is negative" in refusal("label,score,secs\n1,0.9,2\n0,0.1,-1\n", duration="secs")


def test_an_index_that_says_something_is_kept_but_is_no_id(seen):
    found = seen(",label,score\n17,1,0.9\n4,0,0.1\n")
    assert (found["columns"], "ids" in found) == ({"index": ["17", "4"]}, False)


def test_duplicate_ids(refusal, seen):
    text = "key,take,label,score\na,1,1,0.9\nb,1,0,0.2\na,2,0,0.1\n"
    message = refusal(text, skip_invalid=True)
    assert re.search(r"line 4.*'a'.*line 2.*--id key --id take.*--group key", message)
    assert seen(text, ids=("key", "take"))["ids"] == ["a|1", "b|1", "a|2"]
    assert "ids" not in seen(text, no_id=True)
    assert "ids" not in seen(text, slices=("key",))


@pytest.mark.parametrize("length", [1, 8, 9, 300])
def test_duplicates_are_found_across_chunks_whatever_their_neighbours(length):
    same = "x" * length
    ids = pa.chunked_array([["a", same, "b" + same], ["y" * 40, "", "", same]])
    refuse_duplicates(ids[:-1], str, "", None, ())
    with pytest.raises(InputError, match=r"^5: duplicate id .* first seen at 0"):
        refuse_duplicates(ids[1:], str, "", None, ())


def test_joined_ids_never_meet(seen):
    found = seen("x,y,label,score\na|b,c,1,0.9\na,b|c,0,0.1\n", ids=("x", "y"))
    assert (found["ids"], list(found["columns"])) == (["a\\|b|c", "a|b\\|c"], ["x", "y"])


def test_spelling_of_labels(seen):
    cells = ["01", "1", " 1.0 ", "1.10", "1e5", "TRUE", "-0.0", "e\u0301"]
    found = seen("label,pred\n" + "".join(f"{cell},1\n" for cell in cells))
    assert found["labels"] == ["01", "1", "1", "1.10", "1e5", "true", "0", "é"]


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        ("0 1", "1"),
        ("-1 +1", "1"),
        ("No Yes", "Yes"),
        ("other Target", "Target"),
        ("0 0", "1"),
        ("Spoof Spoof", "Bonafide"),
        ("1 2", None),
        ("cat dog", None),
        ("yes true", None),
        ("no yes maybe", None),
    ],
)
def test_positive_by_name(seen, labels, positive):
    found = seen("label,pred\n" + "".join(f"{label},{label}\n" for label in labels.split()))
    assert found["positive"] == positive
    assert positive is None or positive in found["classes"]


def test_given_positive(seen, refusal):
    assert seen("label,score\n1,0.9\n2,0.1\n", positive="2.0")["positive"] == "2"
    assert "Did you mean 'fraud'" in refusal("label,score\nfraud,0.9\nok,0.1\n", positive="Fraud")
    assert "Did you mean 'fraud'" in refusal("label,score\nfraud,0.9\n", positive="fruad")
    assert seen("label,score\nbonafide,0.1\n", positive="spoof")["positive"] == "spoof"
    found = seen("label,score\nok,0.1\n", positive="fraud")
    assert (found["classes"], found["notices"]) == (("fraud", "ok"), ["positive_absent"])


def test_predictions_must_share_a_class(refusal, seen):
    assert "share no class" in refusal("label,pred\ncat,0\ndog,1\n")
    assert seen("label,pred\ncat,CAT\ndog,DOG\n")["predictions"] == ["cat", "dog"]
    assert seen("label,pred\n0,1\n0,1\n")["predictions"] == ["1", "1"]


def test_a_skipped_row_leaves_no_class_behind(seen, refusal):
    text = "label,score\n1,0.9\n0,0.1\nTotal,\n"
    found = seen(text, skip_invalid=True)
    assert (found["classes"], found["positive"]) == (("0", "1"), "1")
    assert "line 4, column 'score'" in refusal(text)
    assert "No valid row" in refusal("label,score\n1,\n", skip_invalid=True)


def test_a_row_of_totals_is_no_sample(refusal, seen):
    rows = "id,label,score\na,1,0.9\nb,1,0.7\nc,0,0.2\n"
    assert "line 5, column 'id': 'Total' marks a row of totals" in refusal(
        f"{rows}Total,2,1.8\n", positive="1"
    )
    assert seen(f"{rows}Total,2,1.8\n", skip_invalid=True)["classes"] == ("0", "1")
    assert seen(f"{rows}total,0,0.3\n")["ids"][-1] == "total"


def test_fractional_predictions_are_scores(seen, refusal):
    found = seen("label,prediction\n" + "1,1.0\n" * 300 + "0,0.25\n")
    assert (found["scores"][-1], "predictions" in found) == (0.25, False)
    assert "'prediction', 'score'" in refusal("label,prediction,score\n1,0.9,0.8\n")
    assert "--positive" in refusal("label,prediction\n0,0.1\n1,1.2\n2,1.9\n")
    assert seen("label,prediction\n0.5,0.5\n1.5,0.5\n")["predictions"] == ["0.5", "0.5"]


@pytest.mark.parametrize("name", ["confidence", "score"])
def test_the_winners_probability_is_turned_into_the_positives(seen, name):
    text = f"label,pred,{name}\n1,1,0.8\n0,0,0.9\n1,0,0.6\n0,1,0.7\n"
    found = seen(text)
    assert (found["scores"], found["notices"]) == ([0.8, 0.1, 0.4, 0.7], ["confidence_converted"])
    assert "scores" not in seen(text, score=name)
    found = seen(text, score=name, as_is=("score_doubtful",))
    assert (found["scores"], found["notices"]) == ([0.8, 0.9, 0.6, 0.7], ["score_doubtful", "taken_as_is"])


def test_a_confidence_that_explains_the_predictions_is_a_score(seen):
    found = seen("label,pred,confidence\n1,1,0.8\n0,0,0.1\n1,0,0.4\n")
    assert (found["scores"], found["notices"]) == ([0.8, 0.1, 0.4], [])


@pytest.mark.parametrize("rows", ["1,1,80\n0,0,90\n1,0,60\n", "1,1,7.5\n0,0,9.1\n2,2,4.2\n0,1,3.3\n"])
def test_the_winners_percentage_or_logit_draws_no_curve(seen, rows):
    found = seen(f"label,pred,score\n{rows}", positive="1")
    assert ("scores" in found, found["notices"]) == (False, ["confidence_unused"])


def test_confidence_among_many_classes_is_only_kept(seen):
    text = "label,pred,confidence\na,a,0.8\nb,b,0.9\nc,a,0.4\n"
    assert list(seen(text)["columns"]) == ["confidence"]
    found = seen(text, positive="a")
    assert ("scores" in found, found["notices"]) == (False, ["confidence_unused"])
    assert seen(text, score="confidence")["notices"] == ["score_unused"]


@pytest.mark.parametrize(
    "pattern", ["{}", "prob_{}", "p_{}", ".pred_{}", "P({})", "{}_prob", "Prob {}", "{}概率"]
)
def test_names_of_probability_columns(seen, pattern):
    header = ",".join(pattern.format(name) for name in ("dog", "Sea Lion", "cat"))
    found = seen(f"label,{header},age\ncat,0.2,0.1,0.7,31\ndog,0.5,0.3,0.2,4\n")
    assert found["classes"] == ("cat", "dog", "Sea Lion")
    assert (found["probabilities"], list(found["columns"])) == ([[0.7, 0.2, 0.1], [0.2, 0.5, 0.3]], ["age"])


def test_lookalikes_of_probability_columns_are_only_kept(seen):
    assert list(seen("label,p_a,p_b,p_value\na,0.7,0.3,0.2\nb,0.1,0.9,0.4\n")["columns"]) == ["p_value"]
    assert list(seen("0,1,label,pred\n5,7,0,0\n8,2,1,1\n")["columns"]) == ["0", "1"]
    assert list(seen("label,score,p0,p1\n0,0.1,3,4\n1,0.9,3,4\n")["columns"]) == ["p0", "p1"]
    assert list(seen("label,pred,a,b\na,a,1,0\nb,b,0,1\n", slices=("a", "b"))["columns"]) == ["a", "b"]


def test_one_hot_labels_are_not_taken_for_a_perfect_model(seen):
    assert "probabilities" not in seen("label,pred,a,b\na,b,1,0\nb,b,0,1\n")


def test_a_flag_named_like_the_positive_class_is_no_score(seen):
    assert "scores" not in seen("label,pred,spam\nspam,ham,1\nham,ham,0\n", positive="spam")


def test_a_class_that_never_occurs_keeps_its_column_however_small(seen):
    assert seen("label,a,b,c\na,0.99,0.009,0.001\nb,0.009,0.99,0.001\n")["classes"] == ("a", "b", "c")


def test_logits_and_probabilities(seen):
    assert seen("label,logit_0,logit_1\n0,2,-1\n1,-3,4\n")["probabilities"] == [[2, -1], [-3, 4]]
    assert seen("label,logit_0,logit_1,p0,p1\n0,2,-1,0.9,0.1\n")["probabilities"] == [[0.9, 0.1]]


def test_probabilities_must_cover_every_class(seen, refusal):
    assert "none for 'c'" in refusal("label,prob_a,prob_b\na,0.5,0.2\nb,0.1,0.2\nc,0.1,0.1\n")
    found = seen("label,pred,prob_a,prob_b\na,a,0.5,0.2\nb,c,0.1,0.2\n")
    assert found["notices"] == ["probabilities_incomplete"]
    assert "no column of predictions" in refusal("label,p0,p1\ncat,0.9,0.1\ndog,0.2,0.8\n")


def test_the_positives_column_alone_is_a_score(seen, refusal):
    assert seen("label,.pred_yes\nyes,0.9\nno,0.2\n")["scores"] == [0.9, 0.2]
    assert "none for 'yes'" in refusal("label,.pred_no\nyes,0.1\nno,0.8\n")


def test_one_class_against_the_rest_keeps_everything(seen):
    found = seen("label,pred,p0,p1,p2\n0,0,0.8,0.1,0.1\n2,1,0.1,0.5,0.4\n", positive="2")
    assert (found["classes"], found["predictions"]) == (("0", "1", "2"), ["0", "1"])
    assert found["probabilities"][1] == [0.1, 0.5, 0.4]


@pytest.mark.parametrize(
    "cell",
    [
        "[0.25, 0.75]",
        "[0.25\n 0.75]",
        "[np.float64(0.25), np.float64(0.75)]",
        "{1: 0.75, 0: 0.25}",
        "[{'label': '1', 'score': 0.75}, {'label': '0', 'score': 0.25}]",
    ],
)
def test_probabilities_in_one_cell(seen, cell):
    assert seen(f'label,probs\n1,"{cell}"\n')["probabilities"] == [[0.25, 0.75]]


def test_lists_are_never_matched_to_names_by_position(refusal):
    assert "do not say which class" in refusal("label,probs\ncat,[0.9 0.1]\ndog,[0.2 0.8]\n")
    assert "line 4" in refusal("label,probs\n0,[0.9 0.1]\n1,[0.2 0.8]\n1,[0.2]\n")
