"""Disputed labels, and the verdicts before and after a test set was amended."""

from reporter.analysis.judgement.conclusion import Conclusion
from reporter.analysis.labels.review import LabelReview
from reporter.analysis.labels.verdicts import AmendedRuns
from reporter.render.documents.comparison import ship_of
from reporter.render.documents.history import of_listed_run
from reporter.render.documents.parts import Document


def of_labels(review: LabelReview) -> Document:
    latest = review.latest
    return {
        "experiment": latest.experiment,
        "dataset": review.dataset,
        "test_set": latest.test_set,
        "samples": latest.sample_count,
        "classes": list(review.classes),
        "run_names": [run.name for run in review.runs],
        "runs_with_probabilities": review.with_probabilities,
        "disputed": review.disputed,
        "suspects": [vars(each) | {"disputed": list(each.disputed)} for each in review.suspects],
    }


def of_amended_runs(amended: AmendedRuns) -> Document:
    verdicts = [
        {
            "baseline": each.after.baseline.name,
            "candidate": each.after.candidate.name,
            "changed": each.has_changed,
            "before": _verdict(each.before),
            "after": _verdict(each.after),
        }
        for each in amended.verdicts
    ]
    return {
        "runs": list(map(of_listed_run, amended.entries)),
        "amended": amended.amended,
        "verdicts": verdicts,
    }


def _verdict(conclusion: Conclusion) -> Document:
    return {
        "primary": conclusion.primary,
        "delta": conclusion.delta.delta,
        "verdict": conclusion.verdict,
        "ship": ship_of(conclusion.decision),
    }
