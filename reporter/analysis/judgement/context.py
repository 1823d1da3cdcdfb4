"""What a judgement takes from the archive and the settings, beside its two runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Protocol

from reporter.analysis.judgement.test_sets import counts_as_tried_on
from reporter.model.criteria import ThresholdRule
from reporter.model.outline import RunOutline
from reporter.model.run import Run
from reporter.model.samples import Samples


class SampleReader(Protocol):
    def samples(self, run: Run) -> Samples: ...

    def earlier_samples(self, run: Run, amendment: int) -> Samples: ...


@dataclass(frozen=True)
class Context:
    """Every outside fact that a judgement depends on. Whoever keeps a judgement keeps it under this.

    `targets` are the texts of the team's rules. `runs` has the experiment's runs, from which tries are
    counted; those with one name in `recipes`, by their keys, are one try. `origins` has, by their paths, the
    runs that thresholds were taken from. `reader` gives the samples of those, and earlier labels.
    """

    metric: str | None = None
    search: bool = False
    targets: tuple[str, ...] = ()
    runs: tuple[RunOutline, ...] = ()
    recipes: Mapping[int, str] = field(default_factory=dict)
    origins: Mapping[str, Run] = field(default_factory=dict)
    reader: SampleReader | None = field(default=None, repr=False, compare=False)

    def __getstate__(self) -> dict[str, object]:
        """Leaves out the reader, as a pickled result is complete and has no tie to the archive."""
        return vars(self) | {"reader": None}

    def origin_of(self, run: Run) -> Run | None:
        return self.origins.get(run.criteria.threshold_from or "")

    def budget_of(self, run: Run) -> ThresholdRule | None:
        """The budget that its threshold was chosen to meet on other samples."""
        origin = self.origin_of(run)
        rule = origin and origin.criteria.threshold
        return rule if rule and rule.is_budget else None

    def tries(self, baseline: Run, candidate: Run) -> int:
        """How many different models on this test set have had the chance to beat the baseline."""

        def model(outline: RunOutline) -> str:
            recipe = self.recipes.get(outline.key)
            return outline.model if recipe is None else f"{outline.replaced} {recipe}"

        in_use = {
            model(outline) for outline in self.runs if outline.key == baseline.key and not outline.replaced
        }
        return max(1, len(set(map(model, self._tried(baseline, candidate))) - in_use))

    def of_pair(self, baseline: Run, candidate: Run) -> "Context":
        """The context less what cannot change the judgement of these two, so that it is kept for longer."""
        needed = {baseline.key, *(outline.key for outline in self._tried(baseline, candidate))}
        paths = {run.criteria.threshold_from for run in (baseline, candidate)}
        return replace(
            self,
            runs=tuple(outline for outline in self.runs if outline.key in needed),
            origins={path: run for path, run in self.origins.items() if path in paths},
        )

    def _tried(self, baseline: Run, candidate: Run) -> list[RunOutline]:
        """The runs on this test set that are newer than the baseline; or all, if the candidate is older."""
        is_older = moment_of(candidate) < moment_of(baseline)
        return [
            outline
            for outline in self.runs
            if (is_older or moment_of(outline) > moment_of(baseline))
            and counts_as_tried_on(outline, baseline, candidate)
        ]


def moment_of(run: Run | RunOutline) -> tuple[datetime, int]:
    """What puts runs in order, as the archive does."""
    return run.evaluated_at, run.key or 0
