"""A multi-label run in words."""

from collections.abc import Iterator

from reporter.measure.scorecard import Scorecard
from reporter.model.run import Run
from reporter.render import numbers
from reporter.render.tables import Table
from reporter.render.views.tasks import label_tables
from reporter.render.views.tasks.base import Keys, Presentation
from reporter.render.words import Words

_MAIN = ("macro_f1", "micro_f1", "micro_precision", "micro_recall", "exact_match")
_OF_SCORES = ("macro_average_precision", "macro_auc")
_SUMS = {
    "micro_precision": "{tp} / ({tp} + {fp})",
    "micro_recall": "{tp} / ({tp} + {fn})",
    "micro_f1": "2×{tp} / (2×{tp} + {fp} + {fn})",
}


class MultilabelPresentation(Presentation):
    in_subject = ("micro_f1",)
    in_comparison = (*_MAIN, *_OF_SCORES)
    in_trends = (*_MAIN, *_OF_SCORES, "hamming_loss")
    in_slices = ("micro_f1",), ("micro_precision", "micro_recall", "exact_match")
    in_class_table = ("precision", "recall", "average_precision", "f1")
    in_heat_maps = (("classes", "f1"), ("slices", "micro_f1"))
    class_terms_in_run = ("precision", "recall", "f1")
    class_terms_in_comparison = ("recall", "far", "f1")
    most_classes_listed = 100
    ranks_slices_by = "micro_f1"
    leads_with_classes = True

    def lead(self, run: Run, card: Scorecard, words: Words) -> Iterator[str]:
        all_labels = label_tables.pooled(card, weighted=False)
        yield words(
            "labels.found",
            count=all_labels.positives,
            samples=card.samples,
            tp=all_labels.tp,
            fn=all_labels.fn,
            fp=all_labels.fp,
        )
        yield words("labels.exact", count=card.samples - card.wrong)

    def weaknesses(self, card: Scorecard, words: Words) -> Iterator[str]:
        weakest = card.weakest_classes()
        if card.weak_class is not None:
            counts = card.per_class[card.weak_class].counts
            key = "labels.weakest" if counts.fp else "labels.weakest_missed"
            yield words(
                key if card.weak_class == weakest[0] else "search.weak_label",
                labels=len(weakest),
                name=words.called(card.weak_class),
                tp=counts.tp,
                support=counts.positives,
                fp=counts.fp,
            )
        if (never := sum(not card.per_class[name].counts.tp for name in weakest)) > 1:
            yield words("labels.never_found", count=never)

    def headline(self, run: Run, card: Scorecard) -> Keys:
        return "macro_f1", "micro_precision", "micro_recall"

    def main_metrics(self, run: Run, card: Scorecard) -> Keys:
        return *_MAIN, "hamming_loss", *_OF_SCORES

    def worked_sum(self, key: str, card: Scorecard, words: Words) -> tuple[str, str] | None:
        if key not in _SUMS:
            return None
        totals = label_tables.pooled(card, weighted=True)._asdict()
        return (
            _SUMS[key].format(**{name: name.upper() for name in totals}),
            _SUMS[key].format(**{name: numbers.total(total) for name, total in totals.items()}),
        )

    def more_class_tables(self, card: Scorecard, words: Words) -> list[Table]:
        return [label_tables.by_frequency(card, words), label_tables.commonest_errors(card, words)]
