"""Runs over time: a list, a history and a digest."""

from collections.abc import Mapping

from reporter.analysis.digest import Digest
from reporter.analysis.history import History
from reporter.analysis.judgement.conclusion import Conclusion
from reporter.analysis.listing import ListedRun
from reporter.render.documents.comparison import regressions_of, ship_of
from reporter.render.documents.parts import Document, about_run, amendments_of, metrics_of, time_of, values_of


def of_listed_run(entry: ListedRun) -> Document:
    run = entry.run
    return {
        "run": about_run(run),
        "samples": run.sample_count,
        "skipped": run.source.skipped,
        "test_set": None if run.is_reported else run.test_set,
        "metrics": metrics_of(entry.metrics),
        "values": values_of(run),
        "amendments": amendments_of(run),
    }


def of_history(history: History) -> Document:
    return {
        "experiment": history.experiment,
        "primary": history.primary,
        "best": history.best and history.best.run.name,
        "baseline": history.baseline and history.baseline.run.name,
        "tied_with_best": [entry.run.name for entry in history.tied_with_best],
        "against_previous": _conclusion(history.against_previous),
        "against_baseline": _conclusion(history.against_baseline),
        "status": history.status,
        "other_test_sets": list(map(_verdicts, history.elsewhere)),
        "runs": [
            of_listed_run(step.entry)
            | {
                "delta": step.delta,
                "previous": step.previous and step.previous.run.name,
                "new_test_set": step.new_test_set,
            }
            for step in history.steps
        ],
    }


def _conclusion(conclusion: Conclusion | None) -> Document | None:
    if conclusion is None:
        return None
    test = conclusion.delta.difference
    return {
        "run": about_run(conclusion.baseline),
        "primary": conclusion.primary,
        "verdict": conclusion.verdict,
        "delta": conclusion.delta.delta,
        **{name: test and getattr(test, name) for name in ("low", "high", "p")},
        "ship": ship_of(conclusion.decision),
        **regressions_of(conclusion.regressions),
    }


def _verdicts(history: History) -> Document:
    """The verdicts on the latest run of one test set."""
    main = _conclusion(history.against_previous or history.against_baseline) or regressions_of([])
    return {
        "experiment": history.experiment,
        "latest": about_run(history.latest.run),
        "status": history.status,
        "primary": history.primary,
        "value": history.latest.value(history.primary),
        **{key: main.get(key) for key in ("verdict", "ship", "regressions", "found_regressions")},
        "against_previous": _conclusion(history.against_previous),
        "against_baseline": _conclusion(history.against_baseline),
        "against_start": _conclusion(history.against_start),
    }


def _update(history: History, new_runs: Mapping[str, int]) -> Document:
    return _verdicts(history) | {
        "new_runs": new_runs[history.latest.run.name],
        "other_test_sets": [_update(other, new_runs) for other in history.elsewhere],
    }


def of_digest(digest: Digest) -> Document:
    return {
        "since": time_of(digest.since),
        "experiments": [_update(update.history, update.new_runs) for update in digest.updates],
        "quiet": list(digest.quiet),
    }
