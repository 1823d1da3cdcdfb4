"""Results as the JSON that scripts rely on. Add keys as needed; rename and remove none."""

from collections.abc import Mapping, Sequence

from reporter.analysis.digest import Digest
from reporter.analysis.evaluation import Evaluation
from reporter.analysis.gate import Check
from reporter.analysis.history import History
from reporter.analysis.judgement.judge import Judgement
from reporter.analysis.labels.review import LabelReview
from reporter.analysis.labels.verdicts import AmendedRuns
from reporter.analysis.listing import Listing
from reporter.analysis.ranking.result import Ranking
from reporter.render.documents.comparison import of_check, of_comparison
from reporter.render.documents.history import of_digest, of_history, of_listed_run
from reporter.render.documents.labels import of_amended_runs, of_labels
from reporter.render.documents.parts import Document
from reporter.render.documents.ranking import of_ranking
from reporter.render.documents.run import of_run
from reporter.render.words import Words

__all__ = ["Document", "Result", "document", "importation", "verification"]

SCHEMA = 1
Result = Evaluation | Judgement | History | Digest | Ranking | Listing | Check | LabelReview


def document(result: Result, words: Words) -> Document:
    match result:
        case Evaluation():
            kind, body = "run", of_run(result)
        case Judgement():
            kind, body = "comparison", of_comparison(result)
        case History():
            kind, body = "history", of_history(result)
        case Digest():
            kind, body = "digest", of_digest(result)
        case Ranking():
            kind, body = "ranking", of_ranking(result)
        case LabelReview():
            kind, body = "labels", of_labels(result)
        case AmendedRuns():
            kind, body = "list", of_amended_runs(result)
        case Listing():
            kind, body = "list", {"runs": [of_listed_run(entry) for entry in result.entries]}
        case Check():
            kind, body = "check", of_check(result)
    hinting = words.with_hints()
    warnings = [{"code": notice.code, "message": hinting.notice(notice)} for notice in result.notices]
    return {"schema": SCHEMA, "kind": kind, **body, "warnings": warnings}


def verification(problems: Mapping[str, str | None], structure: str | None) -> Document:
    """The document of `verify`, from each run's problem, if any, and that of the database itself."""
    return {
        "schema": SCHEMA,
        "kind": "verify",
        "passed": structure is None and not any(problems.values()),
        "problem": structure,
        "runs": [
            {"run": run, "passed": problem is None, "problem": problem} for run, problem in problems.items()
        ],
        "warnings": [],
    }


def importation(outcomes: Mapping[str, list[str]], warnings: Sequence[tuple[str, str]]) -> Document:
    listed = [{"code": code, "message": message} for code, message in warnings]
    return {"schema": SCHEMA, "kind": "import", **outcomes, "warnings": listed}
