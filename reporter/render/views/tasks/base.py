"""What the views need to know about a kind of run."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from reporter.measure.scorecard import Scorecard
from reporter.model.run import Run
from reporter.render.tables import Table
from reporter.render.words import Words

Keys = tuple[str, ...]


class Presentation(ABC):
    """Which metrics stand where. One that no list names is shown among the other metrics."""

    in_subject: Keys
    in_comparison: Keys
    in_trends: Keys
    in_slices: tuple[Keys, Keys]  # with a bar, and without
    in_class_table: Keys
    in_heat_maps: tuple[tuple[str, str], ...]  # "classes" or "slices", and the metric
    # Metrics that appear only class by class, and so need an entry of their own in that report's glossary.
    class_terms_in_run: Keys = ()
    class_terms_in_comparison: Keys = ()
    # The names of the confusion table's cells, row by row, where they have any.
    cells: tuple[Keys, ...] = ()
    leads_with_classes: bool
    extra_terms: Keys = ()  # for the glossary
    # Of many classes, the first table shows the weakest. A last one lists them all, up to this many.
    most_classes_listed = 0
    ranks_slices_by = "accuracy"  # where there are too many to show

    @abstractmethod
    def lead(self, run: Run, card: Scorecard, words: Words) -> Iterator[str]:
        """What it got right and wrong, in plain sentences."""

    def weaknesses(self, card: Scorecard, words: Words) -> Iterator[str]:
        """What its classes show, beside the weak spots that a search finds."""
        return iter(())

    def noticed_changes(self, old: Scorecard, new: Scorecard, words: Words, /, **names: str) -> Iterator[str]:
        """How the number of each kind of error moved between two runs on the same samples."""
        return iter(())

    def compared(self, run: Run, card: Scorecard) -> Keys:
        """What a comparison's first page shows beside the primary metric."""
        return self.headline(run, card)

    @abstractmethod
    def headline(self, run: Run, card: Scorecard) -> Keys:
        """The few numbers that a decision rests on. Page one shows those that the run has."""

    def front_chart(self, run: Run, card: Scorecard) -> str | None:
        """The name of page one's curve, where one says more than the classes do."""
        return None

    def counting_rule(self, card: Scorecard, words: Words) -> str | None:
        """How errors are counted, where that is not one for each sample."""
        return None

    @abstractmethod
    def main_metrics(self, run: Run, card: Scorecard) -> Keys: ...

    @abstractmethod
    def worked_sum(self, key: str, card: Scorecard, words: Words) -> tuple[str, str] | None:
        """A metric's formula in symbols, and with this run's counts."""

    def more_class_tables(self, card: Scorecard, words: Words) -> list[Table]:
        """The tables that follow the table of classes."""
        return []

    def class_order(self, card: Scorecard) -> tuple[str, ...]:
        return card.confusion.classes


def value_text(key: str, card: Scorecard, words: Words) -> str:
    return words.value(key, card.metrics[key].value, card.samples)
