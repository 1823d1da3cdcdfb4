"""The addresses in a page. All are relative, so the archive can stand under any path of a proxy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

from reporter.model.estimate import Where
from reporter.model.run import Run
from reporter.render.targets import RunPair, SamplesOf, Target
from reporter.web.choice import Choice
from reporter.web.parameters import Query


@dataclass(frozen=True)
class Address:
    """A page and its parameters. As text, it is a relative link."""

    route: str
    parameters: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def but(self, **changes: Any) -> "Address":
        """The address with these changes. None, False and an empty list take a parameter out."""
        changed = {**self.parameters, **{name: _texts(value) for name, value in changes.items()}}
        return Address(self.route, {name: texts for name, texts in changed.items() if texts})

    def fields(self, *without: str) -> list[tuple[str, str]]:
        """The name and text of each parameter but these, as a form holds them."""
        return [
            (name, text) for name, texts in self.parameters.items() if name not in without for text in texts
        ]

    def __str__(self) -> str:
        query = urlencode(self.fields(), safe="/@", errors="replace", quote_via=quote)
        return f"./{self.route}?{query}".removesuffix("?")


def _texts(value: object) -> list[str]:
    if value is None or isinstance(value, bool):
        return ["1"] if value else []
    return [str(each) for each in value] if isinstance(value, list | tuple) else [str(value)]


class Links:
    """The links from one page. Each carries the reader's choice."""

    def __init__(self, query: Query) -> None:
        self.here = Address(query.route, query.texts).but(was=None)
        self.choice = Choice.of(query)

    def to(self, route: str, *runs: Run, **parameters: Any) -> Address:
        """The address of a page, which is about these runs if any are given."""
        experiment = runs[-1].experiment if runs else parameters.get("experiment")
        return Address(route).but(**parameters).but(**self.choice.carried_to(route, experiment, runs))

    def __call__(self, target: Target | None) -> Address | None:
        match target:
            case Run():
                return self.to("run", target, name=target.path)
            case RunPair(baseline, candidate):
                return self.to("compare", *target, baseline=baseline.path, candidate=candidate.path)
            case SamplesOf() if target.exist:
                return self.to(
                    "samples",
                    target.run,
                    run=target.run.path,
                    baseline=target.baseline and target.baseline.path,
                    fixed=target.fixed,
                    errors=target.errors,
                    actual=target.actual,
                    predicted=target.predicted,
                    missed=target.missed,
                    added=target.added,
                    where=[Where.of([condition]).label for condition in target.where],
                    row=target.row,
                    at=target.seconds,
                )
        return None
