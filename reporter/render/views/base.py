"""What every kind of report has."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from reporter.measure.tasks import METRICS
from reporter.model.estimate import Where
from reporter.model.run import ParamValue, Run
from reporter.render.charts.chart import Chart, HeatMap
from reporter.render.documents import Document, Result, document
from reporter.render.short_names import NAME_WIDTH
from reporter.render.tables import Table
from reporter.render.text import contained
from reporter.render.views.parts.checks import Advice, CheckLine
from reporter.render.views.parts.page_one import PageOne
from reporter.render.words import UNDEFINED, Words
from reporter.settings import Settings, naming_the_file


@dataclass(frozen=True)
class Style:
    """How a report is worded and set. A `brief` one is page one alone, and `message` stands at its top."""

    words: Words = field(default_factory=Words)
    settings: Settings = field(default_factory=Settings)
    title: str | None = None
    message: str | None = None
    brief: bool = False

    def about(self, run: Run) -> "Style":
        """A copy with the words for this run."""
        return replace(self, words=self.words.about(run))


@dataclass(frozen=True)
class Wording:
    """What a caller asked of a report's wording. The settings fill in the rest, to make a `Style`."""

    lang: str | None = None
    vocabulary: str | None = None
    title: str | None = None
    message: str | None = None
    brief: bool = False

    def style(self, settings: Settings, experiment: str | None) -> Style:
        chosen = settings.experiment(experiment or "")
        vocabulary = self.vocabulary or chosen.vocabulary or settings.vocabulary
        # What was typed is checked first, as its faults are not the file's.
        Words(self.lang or "en", _unless_general(self.vocabulary))
        with naming_the_file():
            words = Words(
                self.lang or settings.language,
                _unless_general(vocabulary),
                settings.names,
                chosen.cost_unit or settings.cost_unit,
                settings.experiments,
            )
        return Style(words, settings, self.title, self.message, self.brief)


def _unless_general(vocabulary: str | None) -> str | None:
    return None if vocabulary == "general" else vocabulary


class View(ABC):
    """A result in words. `kind` names its page template; `tone` is better, worse, mixed or None."""

    kind: str

    def __init__(self, result: Result, style: Style) -> None:
        self._result = result
        self.style = style
        self.words = style.words

    @cached_property
    def warnings(self) -> list[str]:
        return self.words.notices(self._result.notices)

    def document(self) -> Document:
        return document(self._result, self.words)

    @property
    def title(self) -> str:
        return self.style.title or self.heading

    @property
    @abstractmethod
    def heading(self) -> str: ...

    @property
    def subject(self) -> str:
        """The result in one line, for a mail."""
        return self.heading

    @property
    def tone(self) -> str | None:
        return None

    @property
    def facts(self) -> list[tuple[str, str]]:
        return []

    @property
    def message(self) -> list[str]:
        """The sender's paragraphs."""
        return [line.strip() for line in (self.style.message or "").splitlines() if line.strip()]

    @property
    def lead(self) -> list[str]:
        """The findings as paragraphs, for the forms that are text, and for a page that has no `page_one`."""
        return []

    @property
    def page_one(self) -> PageOne | None:
        return None

    @property
    def advice(self) -> Advice | None:
        return None

    @property
    def next_step(self) -> str:
        return self.advice.step if self.advice else ""

    def targets_table(self) -> Table | None:
        """The table of targets, for a report that has no checks to speak of them."""
        return None

    @property
    def advice_tone(self) -> str | None:
        return self.tone

    @property
    def checks(self) -> list[CheckLine]:
        """The five checks behind the advice."""
        return []

    @property
    def is_grouped(self) -> bool:
        """Whether its intervals and tests rest on groups."""
        return False

    @property
    def assumption(self) -> str:
        """What its intervals and tests take for granted."""
        return self.words("groups.assumed" if self.is_grouped else "label.assumed")

    @abstractmethod
    def main_tables(self) -> list[Table]:
        """The evidence that the forms of text have room for: terminal, Markdown and mail."""

    def text_tables(self) -> list[Table]:
        """Any targets, and then those tables; or in a brief report, page one's."""
        if self.style.brief and self.page_one:
            return [table for section in self.page_one.sections for table in section.as_tables()]
        targets = self.targets_table()
        return [targets.without_details(), *self.main_tables()] if targets else self.main_tables()

    def key_figures(self) -> list[str]:
        """The figures for a summary of a few lines."""
        return []

    def detail_tables(self) -> list[Table]:
        """The tables that `reporter show` adds to the main ones."""
        return []

    @cached_property
    def charts(self) -> dict[str, Chart | HeatMap]:
        return {name: chart for name, chart in self._charts().items() if chart is not None}

    def _charts(self) -> dict[str, Chart | HeatMap | None]:
        return {}

    def essential_names(self) -> Iterable[str]:
        """The classes, slices and runs that its findings name. A PDF that cannot print them is useless."""
        return ()


def glossary(words: Words, metrics: Iterable[str], terms: Iterable[str]) -> list[tuple[str, str]]:
    """The name and meaning of some terms, and then of those metrics that are not a team's own."""
    entries = [(words(f"glossary.{term}.name"), words(f"glossary.{term}.about")) for term in terms]
    return entries + [(words.name(key), words(f"metric.{key}.about")) for key in metrics if key in METRICS]


def day(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%d")


def minute(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%d %H:%M UTC")


def names_in(places: Iterable[Where]) -> Iterator[str]:
    return (where.label or "" for where in places)


def slice_values(places: Iterable[Where]) -> Iterator[str]:
    return (value for where in places for _, value in where.conditions)


def title_of(run: Run) -> str:
    """A run's whole name, after its experiment's if that has one."""
    return run.name if run.experiment == "default" else f"{contained(run.experiment)} {run.name}"


def short_title_of(run: Run, words: Words) -> str:
    """The same for a page's title. With no other run beside it, its name gets the room of two."""
    experiment, name = words.short_name(run.experiment), words.short_name(run.name, 2 * NAME_WIDTH)
    return name if run.experiment == "default" else f"{experiment} {name}"


def param_text(value: ParamValue) -> str:
    return UNDEFINED if value is None else str(value)
