"""What a refused page keeps, so that its reader can put it right: the tabs, and the form as it was sent."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from reporter.analysis.selection import Selection
from reporter.errors import InputError, ReporterError
from reporter.measure.tasks import task_of
from reporter.model.criteria import ThresholdRule
from reporter.model.run import Run
from reporter.render.short_names import short_names
from reporter.render.text import capitalised, shortened
from reporter.render.views.served.browsing import threshold_text
from reporter.store.lookup import RunFilter
from reporter.web import lists, reports, samples
from reporter.web.addresses import Address
from reporter.web.forms import Field, Fields, Form
from reporter.web.page_request import Link, Navigation, PageRequest
from reporter.web.parameters import CHOICE, FILTERS, MOST_TICKED, ROUTES, Query
from reporter.web.problems import RefusedError
from reporter.web.renamed import RUN_PARAMETERS
from reporter.web.served_archive import MOST_RUNS, ServedArchive
from reporter.web.showing import label_of

Given = Sequence[tuple[str, list[str]]]
# The parameters that say which runs a page is about. The last one's fields make its form.
_SUBJECTS = {"run": ["name"], "compare": ["baseline", "candidate"], "samples": ["baseline", "run"]}
_NARROWING = *FILTERS, "last"
_MOST_EXPERIMENTS_OFFERED = 200


@dataclass(frozen=True)
class Correction:
    """The way out of a refusal. `advice` is empty where the cause is not known.

    `ways_on` has a link for each thing that the reader may have meant.
    """

    navigation: Navigation
    form: Form | None
    advice: str
    ways_on: Sequence[Link]
    runs: Address


def correction_of(
    error: InputError | RefusedError, archive: ServedArchive, route: str, given: Given
) -> Correction | None:
    """The correction, unless the archive or the settings fail it too: only the first trouble is told."""
    with suppress(ReporterError, RefusedError):
        request = asked = _lenient_request(archive, route, given)
        if isinstance(error, InputError) and error.code == "direction":
            # An answer holds for one metric, so the form must name it.
            request = _lenient_request(archive, route, [*given, ("metric", [error.value])])
        builder = _CorrectionBuilder(request, error)
        form, experiment = builder.form(), builder.experiment
        runs = asked.links.to("runs", experiment=experiment)
        return Correction(asked.navigation(experiment), form, builder.advice(form), builder.ways_on(), runs)
    return None


def _lenient_request(archive: ServedArchive, route: str, given: Given) -> PageRequest:
    """The request as it was sent, less a language or a vocabulary that does not exist."""

    def without(*names: str) -> PageRequest:
        kept = (each for each in given if each[0] not in names)
        return PageRequest(archive, None, Query(route, kept, lenient=True))

    for names in ((), ("vocabulary",)):
        with suppress(InputError):
            return without(*names)
    return without("lang", "vocabulary")


def _parameter_at_fault(error: InputError, query: Query) -> str:
    """The one that the error names, or else the one that holds the text at fault. Empty if there is none."""
    if error.code == "direction":
        return "better"
    if (option := error.option.removeprefix("--")) in ROUTES[query.route]:
        return option
    if not error.value or error.code == "no_parameter_here":
        return ""
    if error.code in ("kinds", "positive") and query.route in ("history", "rank"):
        return "run" if len(query.texts.get("run", ())) > 1 else "find"
    texts = [(name, text.removeprefix("-")) for name, listed in query.texts.items() for text in listed]
    exact = (name for name, text in texts if text == error.value)
    # Of a run's name, the error may have only a part of what was typed, or the other way round.
    partial = (
        name for name, text in texts if error.value in text.split("/") or text in error.value.split("/")
    )
    return next(exact, None) or next(partial, "")


class _CorrectionBuilder:
    def __init__(self, request: PageRequest, error: InputError | RefusedError) -> None:
        self._request, self._error = request, error
        self._query, self._words, self._store = request.query, request.words, request.archive.store()
        self._faulty = _parameter_at_fault(error, self._query) if isinstance(error, InputError) else ""
        self._fields = Fields(request, request.words, self._faulty)
        route, texts = self._query.route, self._query.texts
        self._is_ticking = error.code in ("pick_two", "pick_several") or (
            (route == "compare" and "run" in texts and not self._query.only("baseline", "candidate"))
            or (route in ("history", "rank") and request.choice.picks_runs)
        )
        references = [text for name in RUN_PARAMETERS for text in texts.get(name, ())]
        self._found: dict[str, Run] = {}
        for reference in references:
            with suppress(InputError):
                self._found[reference] = self._store.find(reference)
        self._experiments = self._store.experiment_sizes()
        likely = [
            *texts.get("experiment", ()),
            *(
                self._found[each].experiment if each in self._found else each.partition("/")[0]
                for each in references
            ),
        ]
        self.experiment = next((name for name in likely if name in self._experiments), None)

    def form(self) -> Form | None:
        narrowing = [
            name
            for name in self._query.only(*_NARROWING)
            if name == "last" or self._request.choice.is_used(name, self._query.route)
        ]
        if self._error.code in ("one_run", "no_samples", "unmatched") and not narrowing:
            return None  # no choice would help
        fields = [*self._choice_of_runs(), *self._usual()]
        for name in dict.fromkeys(filter(None, (self._faulty, *narrowing))):
            if all(field.name != name for field in fields):
                fields += self._lacking(name)
        if not fields:
            return None
        fields.sort(key=lambda field: field.kind == "ticks")
        address = self._request.links.here.but(format=None)
        return Form(
            self._words("problem.correct"), address, self._marked(fields), self._words("served.apply")
        )

    def advice(self, form: Form | None) -> str:
        error, key = self._error, f"cause.{self._error.code}"
        if error.code == "no_experiment" and self._faulty != "experiment":
            key = "cause.no_run"
        if error.code == "cost" and not any(field.key for field in (form.fields if form else ())):
            key = "cause.class_cost"
        entry = self._words.entries.get(key)
        if not isinstance(error, InputError) or entry is None or ("{field}" in entry and not self._faulty):
            return ""
        marked = (field for field in (form.fields if form else ()) if field.is_faulty)
        label = next((field.caption for field in marked), self._faulty)
        return self._words(key, field=label, name=shortened(error.value))

    def ways_on(self) -> list[Link]:
        """Links that put the mistake right with one click, where there are any."""
        error, here = self._error, self._request.links.here
        if not isinstance(error, InputError):
            return []
        if error.code == "threshold_ambiguous":
            return self._meanings_of(error.value)
        if error.code in ("kinds", "positive") and self._query.route in ("history", "rank"):
            return self._by_kind()
        if error.code == "no_parameter_here":
            return [(self._words("problem.without", option=shortened(error.value)), here)]
        if self._faulty in CHOICE and self._faulty in self._query.texts:  # it may have come from another page
            option = label_of(self._faulty, self._words)
            return [(self._words("problem.without", option=option), here.but(**{self._faulty: None}))]
        return []

    def _by_kind(self) -> list[Link]:
        """A link for each kind of run among those chosen, with the runs of that kind ticked."""
        request, kinds = self._request, dict[object, list[Run]]()
        chosen = request.run_filter(self.experiment)
        runs = (
            request.ticked_runs()
            if request.choice.picks_runs
            else self._store.chosen(chosen, last=MOST_RUNS, damaged=[])
        )
        for run in runs:
            if not run.is_reported:
                kinds.setdefault((task_of(run).name, run.criteria.positive), []).append(run)
        alike = [its_runs[-MOST_TICKED:] for its_runs in kinds.values() if len(its_runs) > 1]
        names = short_names(its_runs[-1].name for its_runs in alike)
        return [
            (
                self._words("problem.runs_like", count=len(its_runs), run=names[its_runs[-1].name]),
                request.links.here.but(run=[run.path for run in its_runs]),
            )
            for its_runs in alike
        ]

    def _meanings_of(self, share: str) -> list[Link]:
        """For a threshold such as 1%: the two budgets, and the score."""
        here, readings = self._request.links.here, []
        for text in (f"far={share}", f"frr={share}", share):
            with suppress(InputError):  # a budget is at most 100%
                rule = ThresholdRule.parse(text)
                label = threshold_text(rule, self._words)
                if not rule.is_fitted:
                    label, text = self._words("served.score_of", score=label), str(rule)
                readings.append((capitalised(label), here.but(threshold=text)))
        return readings

    def _latest_runs(self) -> list[Run]:
        if self.experiment is None:
            return []
        return self._store.chosen(RunFilter(self.experiment), last=MOST_RUNS, damaged=[])

    def _choice_of_runs(self) -> list[Field]:
        """The fields for the page's runs.

        A comparison always has them, and another page where one is wrong.
        """
        route = self._query.route
        paths = [run.path for run in self._latest_runs()[: -reports.RUNS_OFFERED - 1 : -1]]
        if self._is_ticking:
            return self._fields.ticks("run", paths)
        names = _SUBJECTS.get(route, [])
        if route != "compare":
            names = list({**self._query.only(*names), self._faulty: []}) if self._faulty in names else []
        return [field for name in names for field in self._among(name, paths)]

    def _among(self, name: str, values: Iterable[str]) -> list[Field]:
        if choices := short_names(values, 48):
            return self._fields.select(name, choices, "served.unchosen")
        return self._fields.text(name)

    def _usual(self) -> list[Field]:
        """The page's own fields, as far as the runs that they are about can be found."""
        request, route = self._request, self._query.route
        named = self._query.texts.get(_SUBJECTS[route][-1], ()) if route in _SUBJECTS else ()
        runs = [self._found[each] for each in named if each in self._found]
        with suppress(ReporterError, RefusedError):
            if route in ("history", "rank", "runs"):
                runs = self._latest_runs()
            if route == "runs":
                keys = request.archive.entry(runs[-1]).metrics if runs else ()
                return lists.narrowing_fields(self._fields, self.experiment, keys, self._words)
            if runs and route == "samples":
                whole = request.archive.selected(runs[0], None, Selection(), {}, fixed=False)
                return samples.filters_of(request, runs[0], whole, self._words.about(runs[0]))
            if runs:
                return reports.adjustments(request, self._fields, runs)
        return []

    def _lacking(self, name: str) -> list[Field]:
        """A field for a parameter that the page's usual form does not have."""
        if name == "experiment":
            return self._among(name, list(self._experiments)[:_MOST_EXPERIMENTS_OFFERED])
        return self._fields.switch(name) if name == "folds" else self._fields.text(name)

    def _marked(self, fields: Sequence[Field]) -> list[Field]:
        """The fields, with the faulty ones marked. Of several, typed ones come before chosen ones."""
        named = [field for field in fields if field.name == self._faulty]
        filled = [field for field in named if any(field.chosen) or field.key]
        faulty = [field for field in filled if field.kind == "text"] or filled or named[:1]
        return [replace(field, is_faulty=field in faulty) for field in fields]
