"""The whole archive as static pages."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from urllib.parse import quote

from reporter.analysis.amendments import about_amended_runs
from reporter.analysis.comparison.compare import Comparison
from reporter.analysis.history import History, Step
from reporter.analysis.judgement.context import Context
from reporter.errors import ArchiveError, GoneError, quoted_list
from reporter.files import file_stem
from reporter.measure.disclosure import as_shown
from reporter.measure.tasks import task_of
from reporter.model.checks import several
from reporter.model.estimate import ANALYSIS_VERSION
from reporter.model.run import Run
from reporter.render.pages import SiteLinks, logo_url, render_html, template_folders
from reporter.render.site_folder import Content, Page, SiteUpdate, update_folder
from reporter.render.views.archive.listing import ExperimentLinks, IndexView
from reporter.render.views.base import Style, Wording
from reporter.render.views.choose import view_of
from reporter.render.views.history.view import HistoryView, RunLinks
from reporter.settings import Settings
from reporter.store.database import DamageError
from reporter.version import __version__
from reporter.workflows.results import Results, about_damage
from reporter.workflows.trends import HistoryJudge

_MOST_PASSES = 3


def build_site(results: Results, settings: Settings, wording: Wording, folder: Path) -> SiteUpdate:
    """Writes the site. If a run is deleted meanwhile, another pass takes out the links to it."""
    written = 0
    for _ in range(_MOST_PASSES):
        site = _Site(results, settings, wording)
        update = update_folder(folder, list(site.pages()))
        written += update.written
        if not update.passed_over:
            break
    if site.damaged:
        raise ArchiveError(
            f"The site was built without the damaged runs {quoted_list(site.damaged)}. See `reporter verify`."
        )
    return replace(update, written=written)


def _stem(name: str) -> str:
    """A file name in lower case, as some disks take V1 and v1 for one name."""
    if name == name.lower():
        return file_stem(name)
    return f"{file_stem(name).lower()}-{hashlib.sha256(name.encode()).hexdigest()[:4]}"


def _can_compare(before: Run, after: Run) -> bool:
    if before.is_reported or after.is_reported:
        return True
    return task_of(before) is task_of(after) and before.criteria.positive == after.criteria.positive


def _folder(history: History) -> str:
    return f"experiments/{_stem(history.experiment)}"


def _page(kind: str, run: Run) -> str:
    return f"{kind}/{_stem(run.name)}.html"


def _baseline_page(history: History) -> str:
    """The path of the comparison with the baseline. If that is the previous run, one page serves both."""
    kind = "changes" if history.comparable_baseline is history.previous else "against-baseline"
    return _page(kind, history.latest.run)


def _links(history: History) -> ExperimentLinks:
    pages = "index.html", _page("changes", history.latest.run), _baseline_page(history)
    return ExperimentLinks(*(quote(f"{_folder(history)}/{page}") for page in pages))


def _comparisons(history: History, step: Step, before: Run | None) -> Iterator[tuple[str, Run, str]]:
    """The page, the other run and the link's wording, for each comparison of a run."""
    run, baseline = step.entry.run, history.comparable_baseline if step.entry is history.latest else None
    is_both = baseline is not None and baseline is history.previous
    other = step.previous.run if step.previous else before
    if other is not None and _can_compare(other, run):
        yield _page("changes", run), other, "site.with_both" if is_both else "site.with_previous"
    if baseline is not None and not is_both:
        yield _baseline_page(history), baseline.run, "site.with_baseline"


def _write_changed(comparison: Comparison, path: Path) -> None:
    from reporter.render.frames import changed_frame
    from reporter.render.spreadsheets import write_table

    side = comparison.candidate
    shown = replace(side, decided=(as_shown(side.samples), side.evidence))
    write_table(changed_frame(replace(comparison, candidate=shown)), path)


@dataclass(frozen=True)
class _Site:
    results: Results
    settings: Settings
    wording: Wording
    damaged: list[str] = field(default_factory=list)

    def pages(self) -> Iterator[Page]:
        """Every page, not yet rendered, so that a build that changes nothing reads no samples."""
        store = self.results.store
        judges = []
        for experiment in store.experiments():
            if history := self._history(experiment):
                judges.append(HistoryJudge(self.results, history))
                yield from self._experiment_pages(judges[-1])

        notices = about_damage(self.damaged) + about_amended_runs(each.history.latest.run for each in judges)

        def render() -> Content:
            rows = [(judge.with_verdicts(), _links(judge.history)) for judge in judges]
            return Content(render_html(IndexView(rows, self.wording.style(self.settings, None), notices)))

        shown = [([entry.run for entry in each.history.entries], each.history.context) for each in judges]
        yield Page("index.html", self._stamp(shown, *notices), render)

    def _history(self, experiment: str) -> History | None:
        """An experiment's history, or None if no whole run of it is left."""
        damaged: list[str] = []
        try:
            runs = self.results.store.runs(experiment, damaged=damaged)
            return self.results.history(runs, damaged=damaged)
        except (GoneError, DamageError):
            return None
        finally:
            self.damaged.extend(several(damaged))

    def _experiment_pages(self, judge: HistoryJudge) -> Iterator[Page]:
        history = judge.history
        style = replace(self.wording, title=None).style(self.settings, history.experiment)
        folder, runs = _folder(history), [entry.run for entry in history.entries]
        words = style.words.among(run.name for run in runs)
        home = words("site.title")
        trail = [(home, "../../../index.html"), (history.experiment, "../index.html")]
        links, metric = {}, self.settings.experiment(history.experiment).metric
        onward: list[tuple[str, str]] = []
        for before, step in zip([None, *runs], history.steps, strict=False):
            run, onward, changes = step.entry.run, [], []
            for path, other, label in _comparisons(history, step, before):
                onward.append((words(label, run=words.short_name(other.name)), path))
                changes.append((words("site.against", run=words.short_name(other.name, 24)), quote(path)))
                both = [
                    (
                        words("site.report_of", run=words.short_name(each.name)),
                        quote(f"../{_page('runs', each)}"),
                    )
                    for each in (other, run)
                ]
                context = replace(history.context, metric=metric).of_pair(other, run)
                yield self._comparison_page(
                    f"{folder}/{path}", other, run, context, style, SiteLinks(trail, both)
                )
            from_run = [(text, quote(f"../{path}")) for text, path in onward]
            yield self._run_page(f"{folder}/{_page('runs', run)}", run, style, SiteLinks(trail, from_run))
            links[run.name] = RunLinks(quote(_page("runs", run)), *changes[:1])

        def render() -> Content:
            view = HistoryView(self.results.with_curves(judge.with_rivals()), style, links)
            of_latest = [(text, quote(path)) for text, path in onward]
            return Content(render_html(view, site=SiteLinks([(home, "../../index.html")], of_latest)))

        yield Page(f"{folder}/index.html", self._stamp(runs, history.context, *history.cautions), render)

    def _run_page(self, path: str, run: Run, style: Style, links: SiteLinks) -> Page:
        def render() -> Content:
            return Content(render_html(view_of(self.results.evaluation(run), style), site=links))

        return Page(path, self._stamp(replace(run, is_baseline=False), links), render)

    def _comparison_page(
        self, path: str, before: Run, run: Run, context: Context, style: Style, links: SiteLinks
    ) -> Page:
        attachment = f"{path.removesuffix('.html')}.csv"

        def render() -> Content:
            judgement = self.results.judgement(before, run, context)
            comparison, view = judgement.comparison, view_of(judgement, style)
            if not comparison.changed_count:
                return Content(render_html(view, site=links))
            changed = (
                style.words("site.changed", count=comparison.changed_count),
                quote(Path(attachment).name),
            )
            html = render_html(view, site=SiteLinks(links.trail, [*links.onward, changed], changed))
            return Content(html, partial(_write_changed, comparison))

        return Page(
            path,
            self._stamp(
                [(each.path, each.identity, each.recorded_at, each.amendments) for each in (before, run)],
                context,
            ),
            render,
            attachment,
        )

    def _stamp(self, *content: object) -> str:
        return hashlib.sha256(repr((self._look, content)).encode()).hexdigest()[:24]

    @cached_property
    def _look(self) -> str:
        """All that shapes a page apart from its runs."""
        settings = self.settings
        per_experiment = {
            name: (
                each.vocabulary,
                each.cost_unit,
                each.targets,
                self.results.searches(name),
                each.record_defaults().get("show"),
            )
            for name, each in settings.experiments.items()
        }
        chosen = settings.language, settings.vocabulary, settings.paper, settings.det_axes, settings.branding
        facts = (
            __version__,
            ANALYSIS_VERSION,
            self.wording,
            chosen,
            per_experiment,
            settings.values,
            settings.names,
            settings.cost_unit,
            logo_url(settings.branding.logo),
        )
        digest = hashlib.sha256(repr(facts).encode())
        for folder in template_folders(settings.templates):
            for path in sorted(folder.rglob("*")):
                if path.suffix in (".html", ".css", ".js", ".toml"):
                    digest.update(path.read_bytes())
        return digest.hexdigest()
