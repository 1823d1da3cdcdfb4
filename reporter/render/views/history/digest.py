"""The digest: a few lines for each experiment."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from reporter.analysis.digest import Digest, ExperimentUpdate
from reporter.render.charts.chart import Chart
from reporter.render.charts.trend import spark_chart
from reporter.render.tables import Cell, Column, Table
from reporter.render.text import shortened
from reporter.render.views.base import Style, View, day, minute
from reporter.render.views.history.standing import in_short, latest_text, words_for

TONES = {"regression": "worse", "doubtful": "mixed", "better": "better"}
_MOST_NAMES = 12


@dataclass(frozen=True)
class Entry:
    """One experiment's lines."""

    experiment: str
    whole_name: str
    status: str
    tone: str
    new_runs: str
    test_set: str
    latest: str
    text: str
    trend: Chart | None


class DigestView(View):
    kind = "digest"

    def __init__(self, digest: Digest, style: Style) -> None:
        experiments = *(update.history.experiment for update in digest.updates), *digest.unread, *digest.quiet
        super().__init__(digest, replace(style, words=style.words.among(experiments)))
        self.digest = digest
        self._counts = Counter(update.history.status for update in digest.updates)

    @property
    def heading(self) -> str:
        words, digest = self.words, self.digest
        if not (digest.updates or digest.unread):
            return words("digest.nothing_new", date=day(digest.since))
        counts = {status: self._counts[status] for status in ("better", "regression", "doubtful")}
        counts["unread"] = len(digest.unread)
        if not any(counts.values()):
            counts = dict(self._counts)
        parts = (words(f"digest.count_{status}", count=count) for status, count in counts.items() if count)
        experiments = words("digest.experiments", count=len(digest.updates) + len(digest.unread))
        return words("join.labelled", label=experiments, text=words("join.comma").join(parts))

    @property
    def facts(self) -> list[tuple[str, str]]:
        words, digest = self.words, self.digest
        new_runs = sum(update.new_runs[update.history.latest.run.name] for update in digest.updates)
        return [(words("digest.since"), minute(digest.since)), (words("digest.new_runs"), f"{new_runs:,}")]

    @property
    def is_grouped(self) -> bool:
        return any(update.history.latest.is_grouped for update in self.digest.updates)

    @property
    def lead(self) -> list[str]:
        return [self.words.sentences(self._summary())]

    def _summary(self) -> Iterator[str]:
        words, digest = self.words, self.digest
        if not (digest.updates or digest.unread):
            yield words("digest.no_run", date=day(digest.since))
        for status in TONES:
            if names := [
                update.history.experiment for update in digest.updates if update.history.status == status
            ]:
                yield words(f"digest.lead_{status}", names=self._listed(names))
        if digest.unread:
            yield words("digest.lead_unread", names=self._listed(digest.unread))
        elif digest.updates and not self._counts.keys() & TONES:
            statuses = {each.status for update in digest.updates for each in update.histories}
            yield words("digest.lead_untested" if statuses <= {"first", "untested"} else "digest.lead_calm")
        if digest.quiet:
            yield words(
                "digest.quiet" if digest.updates else "digest.all_quiet", names=self._listed(digest.quiet)
            )

    def _listed(self, names: list[str]) -> str:
        shown = self.words("join.list").join(self.words.short_name(name, 40) for name in names[:_MOST_NAMES])
        more = len(names) - _MOST_NAMES
        return self.words("digest.and_more", names=shown, count=more) if more > 0 else shown

    @cached_property
    def entries(self) -> list[Entry]:
        return [self._entry(update) for update in self.digest.updates]

    def _entry(self, update: ExperimentUpdate) -> Entry:
        words, history = words_for(update.history, self.words), update.history
        return Entry(
            self.words.short_name(history.experiment, 40),
            history.experiment,
            words(f"digest.status_{history.status}"),
            TONES.get(history.status, "muted"),
            words("digest.new", count=update.new_runs[history.latest.run.name]),
            shortened(history.latest.run.dataset or ""),
            latest_text(history, words),
            in_short(history, words),
            spark_chart(history),
        )

    def main_tables(self) -> list[Table]:
        words = self.words
        columns = [
            Column(words("site.experiment"), "text"),
            Column(words("label.result"), "text"),
            Column("", "prose"),
        ]
        rows = [
            [
                Cell(entry.experiment, entry.new_runs, full_text=entry.whole_name),
                Cell(entry.status, tone=entry.tone),
                Cell(words.sentences((entry.latest, entry.text))),
            ]
            for entry in self.entries
        ]
        return [Table(words("site.title"), columns, rows)] if rows else []

    def essential_names(self) -> Iterable[str]:
        return *self.lead, *(
            text for each in self.entries for text in (each.experiment, each.latest, each.text)
        )
