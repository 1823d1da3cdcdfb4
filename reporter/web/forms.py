"""Plain forms. What they send is the address of the page that they ask for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from reporter.analysis.history import ListedRun
from reporter.measure.tasks import METRICS
from reporter.model.criteria import ThresholdRule
from reporter.model.run import Run
from reporter.render.text import capitalised, shortened
from reporter.render.views.base import day
from reporter.render.views.run.tables import rule_label
from reporter.render.words import Words, languages
from reporter.web.addresses import Address
from reporter.web.visit import Visit

_USUAL_RULES = "eer", "f1", "far=1%", "far=0.1%", "frr=5%", "frr=1%"
_HOURLY_RULES = "fa_per_hour=1", "fa_per_hour=0.5", "fa_per_hour=0.1"
_MOST_OTHER_FIGURES = 100


@dataclass(frozen=True)
class Field:
    """`choices` maps each value to its text. The `fixed` ones are ticked, and cannot be taken off."""

    kind: Literal["select", "ticks", "text"]
    name: str
    label: str
    chosen: Sequence[str] = ()
    choices: Mapping[str, str] | None = None
    fixed: Sequence[str] = ()
    hint: str = ""
    is_faulty: bool = False

    @property
    def caption(self) -> str:
        """A lone switch has its text beside it, and no label."""
        return self.label or next(iter((self.choices or {}).values()))


@dataclass(frozen=True)
class Form:
    """It also sends those parameters of `address` that it has no field for."""

    title: str
    address: Address
    fields: Sequence[Field]
    button: str

    @property
    def action(self) -> Address:
        return Address(self.address.route)

    @property
    def hidden(self) -> list[tuple[str, str]]:
        return self.address.fields("page", *(field.name for field in self.fields))


class Fields:
    """Each starts at what the address holds, even if that is none of the usual choices."""

    def __init__(self, visit: Visit, words: Words, faulty: str = "") -> None:
        self._visit, self._words, self._faulty = visit, words, faulty

    def _given(self, name: str) -> list[str]:
        return self._visit.query.texts.get(name, [])

    def text(self, name: str, label: str, hint: str = "") -> list[Field]:
        return [
            Field("text", name, self._words(label), [text], hint=hint) for text in self._given(name) or [""]
        ]

    def select(self, name: str, label: str, choices: Mapping[str, str], unset: str) -> list[Field]:
        given = self._given(name)
        every = {**choices, **{text: shortened(text) for text in given if text not in choices}}
        return [Field("select", name, self._words(label), given, {"": self._words(unset), **every})] * bool(
            every
        )

    def ticks(self, name: str, label: str, values: Iterable[str], fixed: Sequence[str] = ()) -> list[Field]:
        every = {text: shortened(text, 30) for text in (*fixed, *values, *self._given(name))}
        return [Field("ticks", name, self._words(label), self._given(name), every, fixed)] * bool(every)

    def switch(self, name: str, label: str) -> list[Field]:
        return [
            Field("ticks", name, "", ["1"] * bool(self._visit.query.get(name)), {"1": self._words(label)})
        ]

    def language(self) -> list[Field]:
        choices = {code: Words(code)("language.name") for code in languages()}
        return [Field("select", "lang", self._words("served.language"), [self._words.language], choices)]

    def metric(self, entry: ListedRun, given: Iterable[str], *, tested: bool) -> list[Field]:
        keys = [
            key
            for key, estimate in entry.metrics.items()
            if estimate.value is not None and (not tested or entry.run.is_reported or METRICS[key].has_test)
        ]
        keys += [key for key in given if key not in entry.metrics][:_MOST_OTHER_FIGURES]
        return self.select(
            "metric", "label.metric", {key: self._words.name(key) for key in keys}, "served.usual"
        )

    def threshold(self, entry: ListedRun) -> list[Field]:
        """A rule from a list, or one that is typed. The typed one comes last, and so wins."""
        if entry.run.is_reported or (entry.rule is None and entry.value("eer") is None):
            return []
        rules = *_USUAL_RULES, *(_HOURLY_RULES if entry.value("fa_per_hour") is not None else ())
        choices = {rule: capitalised(rule_label(ThresholdRule.parse(rule), self._words)) for rule in rules}
        typed = Field("text", "threshold", self._words("served.own_threshold"), [""], hint="0.6, far=2%")
        (listed,) = self.select("threshold", "label.threshold", choices, "served.as_recorded")
        if self._faulty == "threshold" and listed.chosen and listed.chosen[0] not in choices:
            # A mistyped one goes back to where it can be edited.
            typed = replace(typed, chosen=listed.chosen)
            listed = replace(listed, chosen=(), choices={"": self._words("served.as_recorded"), **choices})
        return [listed, typed]

    def better(self) -> list[Field]:
        """Only once a ranking has had to ask."""
        ways = {way: self._words(f"served.{way}") for way in ("higher", "lower")}
        is_asked = self._faulty == "better" or self._given("better")
        return self.select("better", "served.better", ways, "served.unchosen") if is_asked else []

    def slices(self, run: Run) -> list[Field]:
        return self.ticks("slice", "served.slices", self._visit.library.facets(run), run.criteria.slices)

    def run(self, name: str, label: str, runs: Iterable[Run], chosen: Run) -> list[Field]:
        def text(run: Run) -> str:
            mark = [self._words("history.baseline_mark")] * run.is_baseline
            own = run.name if run.experiment == chosen.experiment else run.path
            aside = self._words("join.comma").join((day(run.evaluated_at), *mark))
            return self._words("join.aside", text=shortened(own, 40), aside=aside)

        choices = {run.path: text(run) for run in (*runs, chosen)}
        return [Field("select", name, self._words(label), [chosen.path], choices)]
