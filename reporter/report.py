"""A result, and the ways to get it out."""

from __future__ import annotations

import html
import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

from reporter.analysis.digest import Digest
from reporter.analysis.evaluation import Evaluation
from reporter.analysis.gate import Check
from reporter.analysis.history import History
from reporter.analysis.judgement.blockers import CHECKS
from reporter.analysis.judgement.judge import Judgement
from reporter.analysis.labels.review import LabelReview
from reporter.analysis.listing import Listing
from reporter.analysis.ranking.result import Ranking
from reporter.errors import InputError, suggest
from reporter.files import write_whole
from reporter.forms import CHECK_FORMS, LIST_FORMS, REPORT_FORMS, TABLE_FORMS, form_of
from reporter.model.checks import usable_name
from reporter.model.estimate import Estimate
from reporter.options import GATE, PER_CALL, RECORD, given, with_keywords
from reporter.options.python_errors import methods_naming_keywords
from reporter.options.typed import GateKeywords
from reporter.outcomes import Candidate, Ship
from reporter.render.views.comparison.check import CheckView
from reporter.workflows.rendition import Rendition, unlogged

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame
    from rich.console import Console, ConsoleOptions, RenderableType

    from reporter.analysis.comparison.deltas import Delta, Verdict
    from reporter.workflows.arrays import Arrays
    from reporter.workflows.tuning import TunedThreshold

_Kind = TypeVar("_Kind")


@methods_naming_keywords
class Report:
    """One run, a comparison, a ranking, a history or a check.

    It shows itself in a notebook, and `print(report)` gives the summary that the command line prints.
    """

    def __init__(self, rendition: Rendition) -> None:
        self._rendition, self._result, self._origin = rendition, rendition.result, rendition.origin

    def worded(
        self,
        *,
        lang: str | None = None,
        vocabulary: str | None = None,
        title: str | None = None,
        message: str | None = None,
        brief: bool | None = None,
    ) -> Report:
        """The same result in another language or vocabulary, or under another title.

        A `message` stands at the top of the report and its mail. A `brief` report is page one alone.
        """
        worded = self._worded(lang=lang, vocabulary=vocabulary, title=title, message=message, brief=brief)
        return self if worded is self._rendition else Report(worded)

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        lang: str | None = None,
        vocabulary: str | None = None,
        title: str | None = None,
        message: str | None = None,
        brief: bool | None = None,
        to: Sequence[str] = (),
        cc: Sequence[str] = (),
        subject: str | None = None,
    ) -> Path:
        """Write .html, .pdf, .md, .json, .eml (with `to`, `cc` and `subject`), or a check's .xml.

        A list of runs or of disputed labels may be a table too: .csv, .xlsx or .parquet.
        """
        target = Path(path)
        if isinstance(self._result, Listing | LabelReview) and form_of(target, LIST_FORMS) in TABLE_FORMS:
            from reporter.render.frames import with_plain_cells
            from reporter.render.spreadsheets import write_table

            frame = self.to_frame()
            write_table(with_plain_cells(frame) if isinstance(self._result, Listing) else frame, target)
            return target
        form = form_of(target, CHECK_FORMS if isinstance(self._result, Check) else REPORT_FORMS)
        worded = self._worded(lang=lang, vocabulary=vocabulary, title=title, message=message, brief=brief)
        if form == ".eml":
            from reporter.workflows.sending import draft

            content = draft(worded.letter(subject), to, cc, self._origin.settings, self._origin.experiment)
        else:
            content = worded.render(form)
        write_whole(target, content)
        return target

    def save_changed(self, path: str | os.PathLike[str]) -> Path:
        """Write a comparison's fixed and broken samples as .csv, .parquet or .xlsx."""
        from reporter.render.frames import changed_frame
        from reporter.render.spreadsheets import write_table

        if not isinstance(self._result, Judgement) or self._result.comparison.candidate.decided is None:
            raise InputError("Only a comparison of two runs that have samples has fixed and broken samples.")
        form_of(Path(path), TABLE_FORMS)
        write_table(changed_frame(self._result.comparison), Path(path))
        return Path(path)

    def email(
        self,
        to: Sequence[str] = (),
        *,
        cc: Sequence[str] = (),
        subject: str | None = None,
        lang: str | None = None,
        vocabulary: str | None = None,
        title: str | None = None,
        message: str | None = None,
        brief: bool | None = None,
    ) -> list[str]:
        """Send it with the PDF, and return the addresses. `DeliveryError` names anyone who missed it."""
        from reporter.workflows.sending import Dispatch

        dispatch = Dispatch.plan(to, cc, self._origin.settings, self._origin.experiment)
        worded = self._worded(lang=lang, vocabulary=vocabulary, title=title, message=message, brief=brief)
        return dispatch.deliver(worded.letter(subject), self._origin.log)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return self._rendition.view.document()

    def to_frame(self) -> DataFrame:
        """The main table: a row for each metric, rule, run or disputed label."""
        from reporter.render.frames import main_frame
        from reporter.render.review_sheet import review_frame

        if isinstance(self._result, LabelReview):
            return review_frame(self._result)
        return main_frame(self.to_dict())

    def figure(self, name: str) -> Figure:
        """One of its charts as a matplotlib figure, such as "roc", "trade_off", "confusion" or "trend"."""
        from reporter.render.charts.plotting import to_matplotlib

        charts = self._rendition.view.charts
        key = name.lower().replace("-", "_")
        key = "trade_off" if key == "det" else key
        if key not in charts:
            raise InputError(f"This report has no figure {name!r}. {suggest(key, charts)}")
        return to_matplotlib(charts[key], self._origin.settings.branding.accent)

    @property
    def warnings(self) -> list[str]:
        return list(self._rendition.view_with_hints.warnings)

    @with_keywords(GATE | PER_CALL)
    def check(
        self, *, baseline: Report | None = None, metric: str | None = None, **rules: Unpack[GateKeywords]
    ) -> Report:
        """Gate a report of `evaluate` or `evaluate_estimator`, as `Archive.check` gates a run."""
        from reporter.workflows.unarchived import check_arrays

        instead = "archive.check(run)"
        arrays, before = arrays_of(self, instead), None if baseline is None else arrays_of(baseline, instead)
        check = check_arrays(arrays, before, self._origin.settings, metric, rules)
        origin = replace(self._origin, name=f"{check.run.name}-check", arrays=None)
        return Report(Rendition(check, origin, self._rendition.wording))

    def out_of_fold(self, model: str | None = None, *, threshold: str | float | None = None) -> Report:
        """One model's report on all folds of a cross-validation together. By default, the leader's.

        With a `threshold` rule, it can be given as `threshold_from`.
        """
        from reporter.workflows.unarchived import evaluate_arrays

        if (arrays := self._origin.arrays) is None or not arrays.out_of_fold:
            raise InputError("Only the report of `cross_validate` has out-of-fold predictions.")
        pooled = arrays.of_model(
            self.leader if model is None else model, given({"threshold": threshold}, RECORD)
        )
        evaluation = evaluate_arrays(pooled)
        origin = replace(self._origin, name=evaluation.run.name, arrays=pooled)
        return Report(Rendition(evaluation, origin, self._rendition.wording))

    @property
    def metrics(self) -> dict[str, Estimate]:
        """The metrics of the run, the candidate or the leader, each with its `value`, `low` and `high`."""
        match self._result.evidence if isinstance(self._result, Check) else self._result:
            case Evaluation() as evaluation:
                return dict(evaluation.metrics)
            case Judgement() as judgement:
                return dict(judgement.comparison.candidate.metrics)
        return dict(
            self._as(Ranking, "metrics", "a run, a comparison, a check or a ranking").leader.overall.metrics
        )

    @property
    def threshold(self) -> float | None:
        """The score at which a run was decided. None where the model's own predictions stand."""
        threshold = self._as(Evaluation, "threshold", "a run").card.threshold
        return None if threshold is None else threshold.value

    @property
    def verdict(self) -> Verdict | None:
        """A comparison's better, worse or inconclusive, on the primary metric alone. `ship` weighs all."""
        return self._as(Judgement, "verdict", "a comparison").comparison.verdict

    @property
    def deltas(self) -> dict[str, Delta]:
        """A comparison's changes by metric, each with its `baseline`, `candidate`, `delta` and `verdict`."""
        return dict(self._as(Judgement, "deltas", "a comparison").comparison.deltas)

    @property
    def ship(self) -> Ship:
        """The answer to "Ship it?" about the candidate or the leader. It is true only for a yes."""
        result = self._result
        if not isinstance(result, Judgement | Check):
            result = self._as(Ranking, "ship", "a comparison, a check or a ranking")
        decision, lines = result.decision, self._rendition.view.checks
        reasons = [line.text for line, check in zip(lines, CHECKS, strict=True) if decision.against(check)]
        return Ship(decision.recommended, decision.blockers, decision.tries, reasons)

    @property
    def candidates(self) -> dict[str, Candidate]:
        """A ranking's candidates by name, the best first."""
        return {
            each.name: Candidate(
                each.name, each.overall.standing, dict(each.overall.metrics), each.overall.repeats
            )
            for each in self._as(Ranking, "candidates", "a ranking").candidates
        }

    @property
    def leader(self) -> str:
        """The name of the first in a ranking, which others may be tied with."""
        return self._as(Ranking, "leader", "a ranking").leader.name

    @property
    def winner(self) -> str | None:
        """The leader, if it is clearly ahead of all the others."""
        return self._as(Ranking, "winner", "a ranking").winner

    @property
    def passed(self) -> bool:
        """Whether a check passed."""
        return self._as(Check, "passed", "a check").passed

    def _as(self, kind: type[_Kind], attribute: str, having: str) -> _Kind:
        if not isinstance(self._result, kind):
            raise AttributeError(f"Only the report of {having} has `{attribute}`.")
        return self._result

    def __bool__(self) -> bool:
        """Whether a check passed. A report that weighs runs against each other could mean several things."""
        if isinstance(self._result, Judgement | Ranking):
            raise InputError(
                "A comparison or a ranking is neither true nor false. Use `.ship` to ask whether the "
                "candidate should replace the baseline, or `check` to ask whether it is no worse."
            )
        if isinstance(self._result, History | Digest):
            raise InputError("A history or a digest is neither true nor false. Ask a comparison for `.ship`.")
        return not isinstance(self._result, Check) or self._result.passed

    def __reduce__(self) -> tuple[type[Report], tuple[Rendition]]:
        """Pickles a report without its tie to the archive, whose address may hold a password."""
        return Report, (replace(self._rendition, origin=replace(self._origin, log=unlogged)),)

    def _worded(self, **given: Any) -> Rendition:
        current = self._rendition
        wording = replace(current.wording, **{name: text for name, text in given.items() if text is not None})
        return current if wording == current.wording else replace(current, wording=wording)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        from reporter.render.terminal import renderables

        return renderables(self._rendition.view_with_hints, options.max_width)

    def __str__(self) -> str:
        from rich.console import Console

        text = io.StringIO()
        Console(file=text, width=110, color_system=None, force_jupyter=False).print(self)
        return "\n".join((text.getvalue().rstrip(), *(f"\n{warning}" for warning in self.warnings)))

    def __repr__(self) -> str:
        """The result in a line, with each rule that a check failed, so that pytest shows them."""
        view = self._rendition.view
        failures = map(view.explanation, view.check.failures) if isinstance(view, CheckView) else ()
        told = view.words.sentences(failures)
        return f"<Report: {view.subject}. {told}>" if told else f"<Report: {view.subject}>"

    def _repr_html_(self) -> str:
        """The page in a frame, so that the report's styles and the notebook's leave each other alone."""
        page = html.escape(self._rendition.render(".html").decode())
        size = "width:100%;height:900px;border:0"
        return f'<iframe srcdoc="{page}" sandbox="allow-scripts" style="{size}"></iframe>'


def rendition_of(report: Report) -> Rendition:
    """What is behind a report, for reporter's own front ends."""
    return report._rendition  # noqa: SLF001


def arrays_of(report: object, instead: str) -> Arrays:
    """The arrays of a run that is in no archive. An archived one is judged there, among the other tries."""
    if not isinstance(report, Report):
        raise InputError(
            f"This takes a report of `evaluate` or `evaluate_estimator`, not a {type(report).__name__}. "
            f"For archived runs, use {instead}."
        )
    arrays = rendition_of(report).origin.arrays
    if arrays is None:
        raise InputError(
            "This takes a report of `evaluate` or `evaluate_estimator`. "
            f"For an archived run, use {instead}, with its name."
        )
    if arrays.out_of_fold:
        raise InputError(
            "This takes one model's report. Of a cross-validation, that is `.out_of_fold(model)`."
        )
    return arrays


def threshold_of(report: Report) -> TunedThreshold:
    """A report's threshold, with its run named after its contents so that the name is free in any archive."""
    from reporter.workflows.recording import runs_of
    from reporter.workflows.tuning import TunedThreshold

    arrays = arrays_of(report, "archive.record(data, threshold_from=run)")
    ((run, samples),) = runs_of(arrays, arrays.options)
    name = f"{usable_name(run.name)}-{run.identity[:8]}"
    return TunedThreshold.of(replace(run, experiment="thresholds", name=name), samples)
