"""The addresses in a page. All are relative, so the archive can stand under any path of a proxy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

from reporter.model.estimate import Where
from reporter.model.run import Run
from reporter.render.targets import RunPair, SamplesOf, Target
from reporter.web.parameters import JUDGING, WORDING, Query


@dataclass(frozen=True)
class Address:
    route: str
    parameters: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def but(self, **changes: Any) -> "Address":
        """None, False and an empty list take a parameter out."""
        changed = {**self.parameters, **{name: _texts(value) for name, value in changes.items()}}
        return Address(self.route, {name: texts for name, texts in changed.items() if texts})

    def fields(self, *without: str) -> list[tuple[str, str]]:
        """As a form holds them."""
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
    """From one page. Every link keeps its language, and a link out of a report keeps how that is judged."""

    def __init__(self, query: Query) -> None:
        self.here = Address(query.route, query.texts)
        self._wording, self._judging = query.only(*WORDING), query.only(*JUDGING)

    def to(self, route: str, **parameters: Any) -> Address:
        return Address(route).but(**parameters, **self._wording)

    def __call__(self, target: Target | None) -> Address | None:
        match target:
            case Run():
                return self._judged("run", [target], name=target.path)
            case RunPair(baseline, candidate):
                return self._judged("compare", target, baseline=baseline.path, candidate=candidate.path)
            case SamplesOf() if target.exist:
                return self._judged(
                    "samples",
                    [target.run],
                    run=target.run.path,
                    baseline=target.baseline and target.baseline.path,
                    fixed=target.fixed,
                    errors=target.errors,
                    actual=target.actual,
                    predicted=target.predicted,
                    missed=target.missed,
                    added=target.added,
                    where=[Where.of([condition]).label for condition in target.where],
                )
        return None

    def _judged(self, route: str, runs: Sequence[Run], **parameters: Any) -> Address:
        """Figures with no samples cannot be judged anew."""
        return self.to(route, **parameters, **({} if all(run.is_reported for run in runs) else self._judging))
