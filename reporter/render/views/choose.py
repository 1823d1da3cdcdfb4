"""The view for each kind of result."""

from reporter.analysis.digest import Digest
from reporter.analysis.evaluation import Evaluation
from reporter.analysis.gate import Check
from reporter.analysis.history import History
from reporter.analysis.judgement.judge import Judgement
from reporter.analysis.labels.review import LabelReview
from reporter.analysis.labels.verdicts import AmendedRuns
from reporter.analysis.listing import Listing
from reporter.analysis.ranking.result import Ranking
from reporter.render.documents import Result
from reporter.render.views.archive.amended_runs import AmendedRunsView
from reporter.render.views.archive.labels import LabelsView
from reporter.render.views.archive.listing import ListingView
from reporter.render.views.base import Style, View
from reporter.render.views.comparison.check import CheckView
from reporter.render.views.comparison.view import ComparisonView
from reporter.render.views.history.digest import DigestView
from reporter.render.views.history.view import HistoryView
from reporter.render.views.ranking.view import RankingView
from reporter.render.views.run.view import RunView


def view_of(result: Result, style: Style) -> View:
    match result:
        case Evaluation():
            return RunView(result, style)
        case Judgement():
            return ComparisonView(result, style)
        case History():
            return HistoryView(result, style)
        case Digest():
            return DigestView(result, style)
        case Ranking():
            return RankingView(result, style)
        case LabelReview():
            return LabelsView(result, style)
        case AmendedRuns():
            return AmendedRunsView(result, style)
        case Listing():
            return ListingView(result, style)
        case Check():
            return CheckView(result, style)
