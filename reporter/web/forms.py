"""Plain forms. What they send is the address of the page that they ask for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from reporter.analysis.listing import ListedRun
from reporter.measure.tasks import METRICS
from reporter.model.costs import FALSE_ACCEPT, MISS, binary_prices
from reporter.model.criteria import ThresholdRule
from reporter.model.run import Run
from reporter.render import numbers
from reporter.render.catalogue import languages
from reporter.render.short_names import short_names
from reporter.render.text import capitalised
from reporter.render.views.base import day
from reporter.render.views.served.browsing import threshold_text
from reporter.render.words import Words
from reporter.web.addresses import Address
from reporter.web.page_request import PageRequest
from reporter.web.parameters import ROUTES
from reporter.web.showing import label_of

_USUAL_RULES = "eer", "f1", "far=1%", "far=0.1%", "frr=5%", "frr=1%"
_HOURLY_RULES = "fa_per_hour=1", "fa_per_hour=0.5", "fa_per_hour=0.1"
_MOST_OTHER_FIGURES = 100
_MOST_TAGS = 500


@dataclass(frozen=True)
class Field:
    """A field of a form, for the parameter `name`, or for one `key` of it, such as the cost of a miss.

    `choices` maps each value to its text. The `fixed` ones are ticked, and cannot be taken off.
    """

    kind: Literal["select", "ticks", "text"]
    name: str
    label: str
    chosen: Sequence[str] = ()
    choices: Mapping[str, str] | None = None
    fixed: Sequence[str] = ()
    hint: str = ""
    key: str = ""
    is_faulty: bool = False

    @property
    def caption(self) -> str:
        """Its label; or for a lone switch, which has none, the text beside it."""
        return self.label or next(iter((self.choices or {}).values()))


@dataclass(frozen=True)
class Form:
    """A form that leads to `address`. It also sends those of its parameters that it has no field for."""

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
    """The fields that forms are made of. Each starts at what the address holds, even if that is unusual."""

    def __init__(self, request: PageRequest, words: Words, faulty: str = "") -> None:
        self._request, self._words, self._faulty = request, words, faulty

    def given(self, name: str) -> list[str]:
        return self._request.query.texts.get(name, [])

    def text(self, name: str, hint: str = "") -> list[Field]:
        label = label_of(name, self._words)
        return [Field("text", name, label, [text], hint=hint) for text in self.given(name) or [""]]

    def select(self, name: str, choices: Mapping[str, str], unset: str) -> list[Field]:
        """A list for each value that is given, or one. `unset` is the key of the text for no value."""
        given = self.given(name)
        every = {**choices, **short_names([text for text in given if text not in choices], 60)}
        if not every:
            return []
        label, every = label_of(name, self._words), {"": self._words(unset), **every}
        return [Field("select", name, label, [text], every) for text in given or [""]]

    def ticks(self, name: str, values: Iterable[str], fixed: Sequence[str] = ()) -> list[Field]:
        every = short_names([*fixed, *values, *self.given(name)], 40)
        return (
            [Field("ticks", name, label_of(name, self._words), self.given(name), every, fixed)]
            if every
            else []
        )

    def switch(self, name: str) -> list[Field]:
        chosen = ["1"] if self._request.query.get(name) else []
        return [Field("ticks", name, "", chosen, {"1": label_of(name, self._words)})]

    def language(self) -> list[Field]:
        choices = {code: Words(code)("language.name") for code in languages()}
        return [Field("select", "lang", label_of("lang", self._words), [self._words.language], choices)]

    def filters(self, experiment: str | None) -> list[Field]:
        """The fields that choose among the runs of an experiment, or of the whole archive."""
        tags = short_names(self._request.archive.store().tags(experiment)[:_MOST_TAGS], 40)
        (find,) = self.text("find", "v1 v6")
        if experiment is None:
            find = replace(find, label=self._words("served.search_label"), hint="")
        return [find, *self.select("tag", tags, "served.any"), *self.text("since", "2026-03-01, 2w")]

    def metric(self, entry: ListedRun, given: Iterable[str], *, tested: bool) -> list[Field]:
        keys = [
            key
            for key, estimate in entry.metrics.items()
            if estimate.value is not None and (not tested or entry.run.is_reported or METRICS[key].has_test)
        ]
        keys += [key for key in given if key not in entry.metrics][:_MOST_OTHER_FIGURES]
        return self.select("metric", {key: self._words.name(key) for key in keys}, "served.usual")

    def threshold(self, entry: ListedRun) -> list[Field]:
        """A rule from a list, or one that is typed. The typed one comes last, and so wins."""
        if entry.run.is_reported or (entry.rule is None and entry.value("eer") is None):
            return []
        words, rules = self._words, list(_USUAL_RULES)
        if entry.value("fa_per_hour") is not None:
            rules += _HOURLY_RULES
        if entry.run.criteria.positive is not None:
            rules.append("cost")
        choices = {rule: capitalised(threshold_text(ThresholdRule.parse(rule), words)) for rule in rules}
        typed = Field("text", "threshold", words("served.typed_threshold"), [""], hint="0.6, FAR ≤ 2%")
        (listed,) = self.select("threshold", choices, "served.as_recorded")
        if self._faulty == "threshold" and listed.chosen[0] not in choices:
            # A mistyped one goes back to where it can be edited.
            typed = replace(typed, chosen=listed.chosen)
            listed = replace(listed, chosen=(), choices={"": words("served.as_recorded"), **choices})
        return [listed, typed]

    def costs(self, run: Run) -> list[Field]:
        """What each error costs, and how common positives are in use. The hints are what the run has."""
        criteria, words = run.criteria, self._words
        if run.is_reported or criteria.multi_label:
            return []
        recorded = {error: numbers.exact(amount) for error, amount in criteria.costs}
        if criteria.positive is None:
            example = next(
                (f"{error}={amount}" for error, amount in recorded.items()), words("served.cost_hint")
            )
            label = label_of("cost", words)
            texts = [*self.given("cost"), ""][: ROUTES["run"]["cost"].most]
            return [Field("text", "cost", label, [text], hint=example) for text in texts]
        given = binary_prices(self.given("cost"))
        prices = [
            Field(
                "text",
                "cost",
                label_of(f"cost_{error}", words),
                [given.get(error, "")],
                hint=recorded.get(error, ""),
                key=error,
            )
            for error in (MISS, FALSE_ACCEPT)
        ]
        share = numbers.share(criteria.prevalence) if criteria.prevalence else words("served.prevalence_hint")
        return [*prices, *self.text("prevalence", share)]

    def better(self) -> list[Field]:
        """Which way a metric is better. It is offered only once a ranking has had to ask."""
        ways = {way: self._words(f"served.{way}") for way in ("higher", "lower")}
        is_asked = self._faulty == "better" or self.given("better")
        return self.select("better", ways, "served.unchosen") if is_asked else []

    def slices(self, run: Run) -> list[Field]:
        return self.ticks("slice", self._request.archive.columns(run).facets, run.criteria.slices)

    def run(self, name: str, runs: Iterable[Run], chosen: Run) -> list[Field]:
        words, offered = self._words, {run.path: run for run in (*runs, chosen)}
        names = {
            path: run.name if run.experiment == chosen.experiment else path for path, run in offered.items()
        }
        forms = short_names(names.values(), 40)

        def text(run: Run) -> str:
            asides = [day(run.evaluated_at)]
            if run.is_baseline:
                asides.append(words("history.baseline_mark"))
            return words("join.aside", text=forms[names[run.path]], aside=words("join.comma").join(asides))

        choices = {path: text(run) for path, run in offered.items()}
        return [Field("select", name, label_of(name, words), [chosen.path], choices)]
