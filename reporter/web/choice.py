"""The runs and options that the reader has chosen. Every link carries them, and every page shows them."""

from collections.abc import Sequence
from dataclasses import dataclass

from reporter.measure.tasks import METRICS
from reporter.model.run import Run
from reporter.web.parameters import CHOICE, FILTERS, JUDGING, SEARCH, WORDING, Query, Texts, ticks_on

TICKS = "run"
_USED_BY = {
    "": ("find",),
    "runs": (*FILTERS, TICKS),
    "run": (*JUDGING, *SEARCH),
    "compare": (*JUDGING, *SEARCH, "metric"),
    "history": (*FILTERS, TICKS, *JUDGING, *SEARCH, "metric"),
    "rank": (*FILTERS, TICKS, *JUDGING, "metric", "better"),
    "labels": (),
    "samples": tuple(JUDGING),
}


@dataclass(frozen=True)
class Choice:
    """The parameters of a request that follow the reader from page to page."""

    texts: Texts
    ticks: Sequence[str]
    is_of_whole_archive: bool

    @classmethod
    def of(cls, query: Query) -> "Choice":
        ticks = list(dict.fromkeys(query.texts.get(ticks_on(query.route), ())))
        return cls(query.only(*CHOICE), ticks, query.route in ("", "runs") and not query.get("experiment"))

    @property
    def picks_runs(self) -> bool:
        """Whether a history or a ranking is of the ticked runs, and not of those that the filters keep."""
        return len(self.ticks) > 1

    def is_used(self, name: str, route: str) -> bool:
        if route in ("history", "rank") and name in (*FILTERS, TICKS):
            return self.picks_runs == (name == TICKS)
        return name in _USED_BY[route]

    def carried_to(self, route: str, experiment: str | None, runs: Sequence[Run] = ()) -> Texts:
        """What a link carries to a page about this experiment and these runs: all that it can take."""
        if route == "":
            return {name: texts for name, texts in self.texts.items() if name in WORDING}
        left_behind: list[str] = []
        if self.is_of_whole_archive and experiment is not None:
            left_behind.append("find")  # it may have been the experiment that was sought
        if runs and all(run.is_reported for run in runs):
            left_behind += JUDGING
        metric = next(iter(self.texts.get("metric", ())), "")
        if route in ("compare", "rank") and metric in METRICS and not METRICS[metric].has_test:
            left_behind.append("metric")
        carried = {name: texts for name, texts in self.texts.items() if name not in left_behind}
        ticks = [tick for tick in self.ticks if not experiment or tick.rpartition("/")[0] in ("", experiment)]
        return {**carried, ticks_on(route): ticks}
