"""A multi-class run in words."""

from collections.abc import Iterator

from reporter.measure.scorecard import Scorecard
from reporter.model.run import Run
from reporter.render import numbers
from reporter.render.views.tasks.base import Keys, Presentation
from reporter.render.words import Words

_MAIN = ("accuracy", "macro_f1", "macro_recall", "macro_precision", "top_5_accuracy", "macro_auc")


class MulticlassPresentation(Presentation):
    in_subject = ("accuracy",)
    in_comparison = ("accuracy", "macro_f1", "macro_precision", "macro_recall", "macro_auc")
    in_trends = (
        "macro_f1",
        "accuracy",
        "macro_precision",
        "macro_recall",
        "macro_auc",
        "top_5_accuracy",
        "log_loss",
    )
    in_slices = ("accuracy",), ("macro_f1",)
    in_class_table = ("precision", "recall", "far", "auc", "f1")
    in_heat_maps = (("classes", "f1"), ("slices", "accuracy"))
    class_terms_in_run = ("precision", "recall", "f1", "far")
    class_terms_in_comparison = ("recall",)
    leads_with_classes = True

    def lead(self, run: Run, card: Scorecard, words: Words) -> Iterator[str]:
        yield words(
            "run.correct",
            count=card.samples,
            classes=len(card.weakest_classes()),
            correct=card.confusion.correct,
        )
        for true, predicted, count, _ in card.confusion.commonest_mistakes(1):
            if predicted in card.per_class:
                yield words(
                    "run.commonest", true=words.called(true), predicted=words.called(predicted), count=count
                )

    def weaknesses(self, card: Scorecard, words: Words) -> Iterator[str]:
        if card.wrong:
            yield _weak_class(card, words)

    def headline(self, run: Run, card: Scorecard) -> Keys:
        return "accuracy", "macro_f1", "top_5_accuracy"

    def main_metrics(self, run: Run, card: Scorecard) -> Keys:
        return _MAIN

    def worked_sum(self, key: str, card: Scorecard, words: Words) -> tuple[str, str] | None:
        if key != "accuracy":
            return None
        totals = card.confusion.totals
        return words(
            "run.correct_over_all"
        ), f"{numbers.total(totals.correct)} / {numbers.total(totals.total)}"


def _weak_class(card: Scorecard, words: Words) -> str:
    if card.weak_class is None:
        return words("search.no_weak_class")
    counts = card.per_class[card.weak_class].counts
    key = "run.weakest_class" if counts.fp else "run.weakest_class_missed"
    key = key if card.weak_class == card.weakest_classes()[0] else "search.weak_class"
    return words(
        key, name=words.called(card.weak_class), tp=counts.tp, support=counts.positives, fp=counts.fp
    )
