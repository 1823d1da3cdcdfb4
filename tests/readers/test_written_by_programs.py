"""What programs leave in files: printed tensors, formulas with no result, no header, and ARFF."""

import io

import pytest
import xlsxwriter

PRINTED = [
    "tensor({})",
    "tensor([{}])",
    "tensor({}, device='cuda:0', grad_fn=<SigmoidBackward0>)",
    "tensor([[{}]], dtype=torch.float64)",
    "np.float64({})",
    "np.int64({})",
    "array({}, dtype=float32)",
    "Array([{}], dtype=float32, weak_type=True)",
    "tf.Tensor({}, shape=(), dtype=float32)",
    "<tf.Tensor: shape=(), dtype=float32, numpy={}>",
    "<tf.Tensor: shape=(1,), dtype=float32, numpy=array([{}], dtype=float32)>",
    "Decimal('{}')",
]


@pytest.mark.parametrize("printed", PRINTED)
def test_printed_values_are_numbers_and_labels(seen, printed):
    rows = [("1", "1.", "0.6000"), ("0", "0.", "1.e-05"), ("0", "0.0", "-2.")]
    lines = ["\t".join(map(printed.format, row)) for row in rows]
    found = seen("\n".join(["label\tpred\tscore", *lines, "1\t1\t0.75"]))
    assert found["labels"] == found["predictions"] == ["1", "0", "0", "1"]
    assert (found["positive"], found["scores"]) == ("1", [0.6, 1e-5, -2, 0.75])


def test_printed_truths_and_texts(seen):
    assert seen("label,pred\nnp.True_,tensor(True)\nnp.False_,True\n")["classes"] == ("false", "true")
    assert seen("label,pred\nnp.str_('cat'),cat\nnp.bytes_(b'dog'),cat\n")["classes"] == ("cat", "dog")


def test_other_text_stays_as_it_is(seen, refusal):
    found = seen("id,label,pred,note\ntensor(1),grade(1),tensor(x),tensor(0.5)\nb,f(2),f(2),\n")
    assert found["classes"] == ("f(2)", "grade(1)", "tensor(x)")
    assert (found["ids"][0], found["columns"]["note"][0]) == ("tensor(1)", "tensor(0.5)")
    assert "line 2" in refusal("label,score\n1,tensor(nan)\n0,tensor(0.1)\n")


def workbook(title, results, *, calculated=False):
    """Its second sheet has a column of formulas. The library writes 0 for a result that is None."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.calc_on_load = not calculated
        book.add_worksheet("notes").write_formula("C2", "=1+1")
        sheet = book.add_worksheet("results")
        for row, cells in enumerate([("label", "score", title), (1, 0.9), (0, 0.2)]):
            sheet.write_row(row, 0, cells)
        for row, result in enumerate(results, 1):
            sheet.write_formula(row, 2, f"=IF(B{row + 1}>0.5,1,0)", value=0 if result is None else result)
    return file.getvalue()


@pytest.mark.parametrize("results", [(None, None), ("", "")])
def test_formulas_that_were_never_calculated(refusal, seen, results):
    message = refusal(workbook("prediction", results), skip_invalid=True)
    assert "column 'prediction', holds formulas that were never calculated" in message
    assert seen(workbook("prediction", results), drop=("prediction",))["notices"] == []
    assert seen(workbook("passed", results))["notices"] == ["formulas_unused"]


def test_formulas_with_results_are_read(seen):
    assert seen(workbook("prediction", (1, 0)))["predictions"] == ["1", "0"]
    assert seen(workbook("prediction", (0, 0), calculated=True))["predictions"] == ["0", "0"]


def test_uncalculated_counts_are_refused_but_totals_are_not(seen, refusal):
    def counts(*rows):
        file = io.BytesIO()
        with xlsxwriter.Workbook(file) as book:
            sheet = book.add_worksheet()
            for row, cells in enumerate(rows):
                sheet.write_row(row, 0, cells)
        return file.getvalue()

    top = ("", "a", "b")
    assert "never calculated" in refusal(counts(top, ("a", "=1+1", 1), ("b", "=2+2", 1)), format="confusion")
    with_totals = counts((*top, "Total"), ("a", 2, 1, "=B2+C2"), ("b", 0, 1, "=B3+C3"))
    assert seen(with_totals, format="confusion")["labels"] == ["a", "a", "a", "b"]


@pytest.mark.parametrize(
    "text",
    [
        "x1;cat;cat\nx2;dog;cat\n",
        "x1,cat,dog\nx2,dog,dog\n",
        "1,1\n0,1\n",
        "a.wav\t1\t0,75\nb.wav\t0\t0,5\n",
        "0.9,target\n0.2,nontarget\n0.7,target\n",
        "cat\ndog\ncat\n",
        "1\n0\n1\n",
    ],
)
def test_a_file_with_no_header_is_told_so(refusal, save, text):
    assert "no header" in refusal(text)
    assert "no header" in refusal("score\n1\n2\n", labels_file=save(text, "truth.csv"), no_id=True)


def test_a_header_of_unknown_names_is_still_a_header(refusal, seen):
    text = "wanted,got\ncat,cat\ndog,cat\n"
    assert "no column of true labels" in refusal(text)
    assert seen(text, label="wanted", prediction="got")["labels"] == ["cat", "dog"]
    assert "--format confusion" in refusal(",0,1\n0,5,2\n1,0,3\n")


@pytest.mark.parametrize("opening", ["@relation r\n", "% made up\n\n@RELATION 'r'\n"])
def test_arff_is_named(refusal, opening):
    text = opening + "@attribute label {a,b}\n@attribute prediction {a,b}\n@data\na,a\nb,a\n"
    assert "is an ARFF file" in refusal(text) and "is an ARFF file" in refusal(text, label="label")
