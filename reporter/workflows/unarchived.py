"""Results for runs that are in no archive, by the code that gives them for archived ones."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from reporter.analysis.evaluation import Evaluation, evaluate_run
from reporter.analysis.gate import Check
from reporter.analysis.judgement.judge import Judgement
from reporter.analysis.ranking.result import Ranking
from reporter.measure.disclosure import for_reports
from reporter.model.checks import checked_amount
from reporter.model.run import Run
from reporter.settings import Settings
from reporter.store.memory import MemoryStore
from reporter.workflows.arrays import Arrays
from reporter.workflows.gating import check_against_rules
from reporter.workflows.ranking import rank_runs
from reporter.workflows.recording import runs_of
from reporter.workflows.workspace import Workspace


class _MemoryWorkspace(Workspace):
    def __init__(self, settings: Settings) -> None:
        super().__init__("memory", settings)
        self._memory = self._opened = MemoryStore()

    def hold(self, arrays: Arrays, name: str | None = None) -> list[Run]:
        """Holds the arrays' runs, and the run that gave them their threshold, which the judge looks at."""
        if (tuned := arrays.tuned) is not None:
            self._memory.hold(tuned.run, for_reports(tuned.run, tuned.samples))
        options = replace(arrays.options, name=name or arrays.options.name)
        return [
            self._memory.hold(run, for_reports(run, samples)) for run, samples in runs_of(arrays, options)
        ]

    def hold_pair(self, baseline: Arrays, candidate: Arrays) -> tuple[Run, Run]:
        """Holds two runs. Each goes by its role, unless it has a name that tells it from the other."""
        names = baseline.options.name or "baseline", candidate.options.name or "candidate"
        if names[0] == names[1]:
            names = f"{names[0]} (baseline)", f"{names[1]} (candidate)"
        return self.hold(baseline, names[0])[0], self.hold(candidate, names[1])[0]


def evaluate_arrays(arrays: Arrays) -> Evaluation:
    ((run, samples),) = runs_of(arrays, arrays.options)
    return evaluate_run(run, for_reports(run, samples), search=arrays.options.search is not False)


def compare_arrays(
    baseline: Arrays,
    candidate: Arrays,
    settings: Settings,
    overrides: Mapping[str, Any],
    *,
    metric: str | None,
    detect: float | str | None,
    search: bool | None,
) -> Judgement:
    workspace = _MemoryWorkspace(settings)
    old, new = workspace.hold_pair(baseline, candidate)
    results = workspace.results(overrides, candidate.options.search if search is None else search)
    return results.judgement(
        old, new, results.context([old, new], metric), checked_amount(detect, "--detect")
    )


def check_arrays(
    arrays: Arrays,
    baseline: Arrays | None,
    settings: Settings,
    metric: str | None,
    keywords: Mapping[str, Any],
) -> Check:
    workspace, keywords = _MemoryWorkspace(settings), {"search": arrays.options.search, **keywords}
    if baseline is None:
        return check_against_rules(workspace, workspace.hold(arrays)[0], metric, keywords)
    old, new = workspace.hold_pair(baseline, arrays)
    return check_against_rules(workspace, new, metric, keywords | {"baseline": old.path})


def rank_folds(arrays: Arrays, settings: Settings, metric: str | None, baseline: str | None) -> Ranking:
    workspace = _MemoryWorkspace(settings)
    return rank_runs(
        workspace,
        workspace.hold(arrays),
        {},
        by=["model"],
        folds=True,
        metric=metric,
        baseline=baseline,
        search=arrays.options.search,
    )
