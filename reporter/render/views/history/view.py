"""An experiment's history report."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from reporter.analysis.history import DETAILED_RUNS, History, Step
from reporter.analysis.judgement.conclusion import Conclusion
from reporter.analysis.listing import ListedRun
from reporter.model.estimate import Estimate
from reporter.render.charts import detection
from reporter.render.charts.chart import Chart, HeatMap
from reporter.render.charts.trend import trend_chart
from reporter.render.colours import ACCENT, DASHES, GREY, SERIES
from reporter.render.short_names import short_names
from reporter.render.tables import Cell, Column, Table, name_cell
from reporter.render.targets import RunPair
from reporter.render.text import capitalised, shortened
from reporter.render.views.base import Style, View, day, glossary, names_in, param_text, slice_values
from reporter.render.views.history.heat_tables import heat_table
from reporter.render.views.history.standing import (
    about_best,
    against_others,
    failing_elsewhere,
    on_other_test_sets,
    primary_text,
    words_for,
)
from reporter.render.views.parts.checks import Advice, CheckLine, DecisionWording
from reporter.render.views.parts.conclusion import (
    about_seeds,
    harm_sentences,
    names_of,
    title_of_conclusion,
    tone_of,
    verdict_cell,
    verdict_sentences,
)
from reporter.render.views.parts.listed_runs import (
    date_cell,
    given_keys,
    headline_keys,
    marks_of,
    metric_cells,
    samples_cell,
)
from reporter.render.views.parts.page_one import Headline, PageOne, Section
from reporter.render.views.tasks import presentation_of

_MOST_RUNS_IN_BRIEF = 20
_SMALL_TRENDS = 6
# A small trend is known by its key, and must not take the place of one of these.
_CHARTS = ("trend", "roc", "trade_off")


@dataclass(frozen=True)
class RunLinks:
    """The address of a run's report, and the text and address of its comparison with an earlier run."""

    report: str | None = None
    comparison: tuple[str, str | None] = ("", None)


def _from_to(old: str, new: str) -> str:
    forms = short_names((old, new), 30)
    return f"{forms[old]} → {forms[new]}"


class HistoryView(View):
    """An experiment's history. With `links`, by run name, it is a site's page that leads to every run."""

    kind = "history"

    def __init__(self, history: History, style: Style, links: Mapping[str, RunLinks] | None = None) -> None:
        places = {where for entry in history.entries[-DETAILED_RUNS:] for where in entry.summary}
        classes = filter(None, (where.class_name for where in places))
        words = style.words.among(classes, slice_values(places))
        super().__init__(history, replace(style, words=words_for(history, words)))
        self.history, self.links, self.latest = history, links, history.latest
        self._runs = [entry.run for entry in history.entries]
        self.task = presentation_of(self.latest.run)
        self._has_several_test_sets = any(step.new_test_set for step in history.steps)

    @cached_property
    def _deciding(self) -> Conclusion | None:
        """The latest run against the baseline, or else the one before it."""
        return next(iter(self.history.all_conclusions), None)

    @cached_property
    def _decision(self) -> DecisionWording | None:
        if (conclusion := self._deciding) is None:
            return None
        old, new = (self.words.short_name(run.name) for run in (conclusion.baseline, conclusion.candidate))
        return DecisionWording(conclusion.decision, self.words, old, new, conclusion.primary)

    @property
    def heading(self) -> str:
        words, history = self.words, self.history
        experiment = words.short_name(history.experiment)
        if self._deciding is None or self._decision is None:
            return words("history.title", experiment=experiment, count=len(history.steps))
        answer = title_of_conclusion(self._deciding, self._decision.old, self._decision.new, words)
        return words("join.labelled", label=experiment, text=answer)

    @property
    def _is_held_back(self) -> bool:
        """Whether it may replace that run, and yet fell behind another, or on another test set."""
        return bool(
            self._deciding and self._deciding.decision.recommended and self.history.status != "better"
        )

    @property
    def tone(self) -> str | None:
        if self._deciding is None:
            return None
        return "mixed" if self._is_held_back else tone_of(self._deciding.decision)

    @property
    def advice(self) -> Advice | None:
        if self._deciding is None or self._decision is None:
            return None
        return self._decision.advice(
            len(self._deciding.regressions), key="held_back" if self._is_held_back else None
        )

    @property
    def next_step(self) -> str:
        if self._deciding is None or self.advice is None:
            return self.words("step.first_run")
        return self.words.sentences((self.advice.step, *about_seeds(self._deciding, self.words)))

    @property
    def checks(self) -> list[CheckLine]:
        if self._decision is None:
            return []
        failing = failing_elsewhere(self.history, self.words)
        decision = self._decision.decision
        return self._decision.lines(
            failing={check: text for check, text in failing.items() if not decision.against(check)}
        )

    @cached_property
    def warnings(self) -> list[str]:
        warnings, baseline = self.words.notices(self.history.notices), self.history.baseline
        if baseline and baseline.run.name not in {run.name for run in self._runs}:
            name = self.words.short_name(baseline.run.name)
            warnings.insert(0, self.words("standing.baseline_unlisted", run=name))
        return warnings

    @property
    def subject(self) -> str:
        words, history = self.words, self.history
        stands = words("history.subject", experiment=history.experiment, **self._about(self.latest))
        verdicts = dict.fromkeys(verdict_cell(each, words).text for each in history.conclusions)
        elsewhere = (
            [words("standing.trouble_elsewhere")]
            if any(each.is_troubled for each in history.elsewhere)
            else []
        )
        return words("join.clauses").join((stands, *verdicts, *elsewhere))

    def _about(self, entry: ListedRun) -> dict[str, str]:
        key = self.history.primary
        value = self.words.value(key, entry.value(key), entry.run.sample_count)
        return {
            "run": self.words.short_name(entry.run.name),
            "metric": primary_text(self.history, self.words),
            "value": value,
        }

    @property
    def facts(self) -> list[tuple[str, str]]:
        words, run = self.words, self.latest.run
        first, last = day(self.history.entries[0].run.evaluated_at), day(run.evaluated_at)
        is_cut = words.short_name(run.experiment) != run.experiment
        facts = [
            (words("site.experiment"), run.experiment if is_cut else ""),
            (words("history.runs"), f"{len(self.history.steps):,}"),
            (words("label.evaluated"), last if first == last else words("join.range", low=first, high=last)),
            (words("history.latest_test_set"), shortened(run.dataset or "", 80)),
            (words("label.samples"), "" if run.is_reported else f"{run.sample_count:,}"),
        ]
        return [(label, text) for label, text in facts if text]

    @property
    def is_grouped(self) -> bool:
        return self.latest.is_grouped

    @property
    def lead(self) -> list[str]:
        words, history = self.words, self.history
        stands = words("history.stands", **self._about(self.latest))
        paragraphs = (
            (stands, *against_others(history, words), *on_other_test_sets(history, words)),
            about_best(history, words),
        )
        return [text for text in map(words.sentences, paragraphs) if text]

    @cached_property
    def page_one(self) -> PageOne:
        words, history, key = self.words, self.history, self.history.primary
        about = words.gist(key) and words("join.labelled", label=self._trend_title, text=words.gist(key))
        how_sure = "reported.assumed" if key in self.latest.run.values else "page_one.range_note"
        sections = (
            Section(
                words("page_one.numbers"),
                numbers=self._numbers(),
                note=words.sentences(filter(None, (about, words(how_sure)))),
            ),
            Section(
                words("page_one.worse" if self._deciding else "page_one.so_far"),
                words.sentences(self._harms()),
            ),
            Section(
                words("page_one.best_run"),
                ""
                if history.best is self.latest and not history.tied_with_best
                else words.sentences(about_best(history, words, with_values=False)),
            ),
        )
        return PageOne(
            list(filter(None, sections)),
            "trend" if "trend" in self.charts and len(history.steps) > 1 else None,
        )

    def _harms(self) -> Iterator[str]:
        """The sentences on where it got worse, and how it stands against the other runs."""
        words, deciding = self.words, self._deciding
        if deciding is None:
            yield from against_others(self.history, words)
        else:
            yield from harm_sentences(deciding, words)
            previous = self.history.against_previous
            if previous is not None and previous is not deciding and previous.has_regressed:
                yield from verdict_sentences(previous, "previous", words)
            if self.history.baseline and not (
                self.history.comparable_baseline or self.latest.run.is_baseline
            ):
                yield words(
                    "history.baseline_elsewhere", run=words.short_name(self.history.baseline.run.name)
                )
        yield from on_other_test_sets(self.history, words)

    def _numbers(self) -> list[Headline]:
        """The large numbers: each run once, under its first role."""
        words, history, key = self.words, self.history, self.history.primary
        roles: dict[str, tuple[str, ListedRun]] = {}
        for role, entry in (
            ("history.latest", self.latest),
            ("label.baseline", history.comparable_baseline),
            ("page_one.previous", history.previous),
            (f"history.{history.best_role}", history.best),
        ):
            if entry is not None:
                roles.setdefault(entry.run.name, (role, entry))
        return [
            Headline(
                words("join.labelled", label=words(role), text=words.short_name(entry.run.name)),
                self._about(entry)["value"],
                words.likely(key, entry.metrics.get(key, Estimate()), entry.run.sample_count),
            )
            for role, entry in roles.values()
        ]

    def runs_table(self, most: int | None = None) -> Table:
        words, history = self.words, self.history
        most = most or (len(history.steps) if self.links else DETAILED_RUNS)
        others = [key for key in headline_keys(history.entries, None) if key != history.primary]
        others = others[: 1 if self._has_several_test_sets else 3]
        others += given_keys(self._runs, (history.primary, *others))[:2]
        columns = [
            Column(words("label.run"), "text"),
            Column(words("label.evaluated"), "word"),
            Column(words("label.test_set"), "text"),
            Column(words("label.samples"), minor=True),
            Column(words.heading(history.primary)),
            Column(words("history.change")),
            Column(words("site.comparison"), "text"),
            *(Column(words.heading(key), minor=True) for key in others),
            Column(words("compare.params"), "prose"),
            Column(words("provenance.tags"), "text", minor=True),
        ]
        steps = history.steps[-most:][::-1]
        entries = [step.entry for step in steps]
        by_metric = [metric_cells(entries, history.primary, words, "strong")]
        by_metric += (metric_cells(entries, key, words) for key in others)
        rows = [self._row(step, *cells) for step, *cells in zip(steps, *by_metric, strict=True)]
        cut = (
            words("history.runs_cut", shown=most, count=len(history.steps))
            if len(history.steps) > most
            else ""
        )
        untested = len(history.peers) > 1 + len(history.rivals) and history.tied_with_best
        notes = words.sentences(filter(None, (cut, words("standing.few_tested") if untested else "")))
        table = Table(
            words("history.runs"), columns, rows, words("history.runs_note"), sortable=True, footnote=notes
        )
        return table.without_empty_columns()

    def _row(self, step: Step, primary: Cell, *others: Cell) -> list[Cell]:
        words, entry, key = self.words, step.entry, self.history.primary
        run = entry.run
        links = (self.links or {}).get(run.name, RunLinks())
        tied = self.history.tied_with_best
        marks = marks_of(run, words)
        if len(self.history.peers) > 1 and any(entry is leader for leader in (self.history.best, *tied)):
            marks.append(words("history.tied_mark" if tied else "history.best_mark"))
        changed = [
            f"{shortened(name, 30)}: {_from_to(param_text(old), param_text(new))}"
            for name, (old, new) in step.changed_params.items()
        ]
        if len(changed) > 4:
            changed[3:] = [words("label.more", count=len(changed) - 3)]
        change, since = words.change(key, step.delta, run.sample_count), ""
        if step.new_test_set and step.previous and step.delta is not None:
            since = (
                ""
                if run.dataset
                else words("history.since_run", run=words.short_name(step.previous.run.name, 12))
            )
        elif step.new_test_set:
            change = words("history.new_test_set")
        return [
            name_cell(run.name, words, detail=words("join.list").join(marks), link=links.report, target=run),
            date_cell(entry),
            name_cell(run.dataset or "", words, 30) if self._has_several_test_sets else Cell(),
            samples_cell(run),
            primary,
            Cell(
                change,
                since,
                order=step.delta,
                target=RunPair(step.previous.run, run) if step.previous else None,
            ),
            Cell(links.comparison[0], link=links.comparison[1]),
            *others,
            Cell(words("join.clauses").join(changed)),
            Cell(shortened(", ".join(run.tags))),
        ]

    def heat_tables(self) -> list[Table]:
        tables = (
            heat_table(self.history, key, self.words, classes=by == "classes")
            for by, key in self.task.in_heat_maps
        )
        return [table for table in tables if table]

    def main_tables(self) -> list[Table]:
        return [self.runs_table(_MOST_RUNS_IN_BRIEF)]

    @property
    def small_trend_keys(self) -> list[str]:
        usual = self.task.in_trends
        keys = [key for key in usual if key != self.history.primary and self.latest.value(key) is not None]
        given = given_keys(self._runs, (self.history.primary, *keys))
        given = [
            key for key in given if key not in _CHARTS and sum(key in run.values for run in self._runs) > 1
        ]
        return [*keys[: _SMALL_TRENDS - len(given)], *given] if len(self.history.steps) > 1 else []

    @property
    def _trend_title(self) -> str:
        key, text = self.history.primary, primary_text(self.history, self.words)
        is_one_rule = len({entry.rule for entry in self.history.entries}) == 1
        return capitalised(text) if is_one_rule and text != self.words.short(key) else self.words.name(key)

    def _charts(self) -> dict[str, Chart | HeatMap | None]:
        words, history = self.words, self.history
        charts: dict[str, Chart | HeatMap | None] = {
            "trend": trend_chart(history, history.primary, words, "wide", self._trend_title)
        }
        charts |= {
            key: trend_chart(history, key, words, "third", words.name(key)) for key in self.small_trend_keys
        }
        newest_first = reversed(history.curves.items())
        looks = zip((ACCENT, GREY, *SERIES[1:]), DASHES, strict=False)
        traces = [
            detection.Trace(curve.roc, words.short_name(name, 24), *look, hours=curve.hours)
            for (name, curve), look in zip(newest_first, looks, strict=False)
        ][::-1]
        if traces:
            charts["per_hour"] = detection.per_hour_chart(traces, words)
            charts["roc"] = detection.roc_chart(traces, words)
            charts["trade_off"] = detection.trade_off_chart(
                traces, words, det_axes=self.style.settings.det_axes
            )
        return charts

    def terms(self) -> list[tuple[str, str]]:
        by_class = [key for by, key in self.task.in_heat_maps if by == "classes"]
        shown = (
            *headline_keys(self.history.entries, self.history.primary),
            *self.small_trend_keys,
            *by_class,
        )
        reported = ["reported"] if any(run.is_reported for run in self._runs) else []
        return glossary(self.words, dict.fromkeys(shown), ("points", "interval", *reported))

    def essential_names(self) -> Iterable[str]:
        places = (where for entry in self.history.entries for where in entry.summary)
        return *names_in(places), *names_of(self.history.conclusions), *(run.path for run in self._runs)
