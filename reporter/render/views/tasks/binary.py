"""A binary run in words."""

from collections.abc import Iterator

from reporter.measure.scorecard import Scorecard
from reporter.model.run import Run
from reporter.render import numbers
from reporter.render.views.tasks.base import Keys, Presentation, value_text
from reporter.render.words import Words

_MAIN = ("accuracy", "precision", "recall", "f1", "far", "frr", "fa_per_hour", "eer", "auc")
_RARE = 0.1
_AT_PREVALENCE = ("accuracy", "precision", "f1")
_SUMS = {
    "accuracy": "({tp} + {tn}) / {total}",
    "precision": "{tp} / ({tp} + {fp})",
    "recall": "{tp} / ({tp} + {fn})",
    "f1": "2×{tp} / (2×{tp} + {fp} + {fn})",
    "far": "{fp} / ({fp} + {tn})",
    "frr": "{fn} / ({tp} + {fn})",
    "specificity": "{tn} / ({fp} + {tn})",
    "fa_per_hour": "{fp} / {hours}",
    "hter": "({far} + {frr}) / 2",
    "balanced_accuracy": "({recall} + {specificity}) / 2",
}


class BinaryPresentation(Presentation):
    in_subject: Keys = ("recall", "far")
    in_comparison: Keys = _MAIN
    in_trends: Keys = ("f1", "accuracy", "precision", "far", "frr", "eer", "fa_per_hour", "auc")
    in_slices: tuple[Keys, Keys] = ("frr", "far"), ("fa_per_hour", "f1", "eer")
    in_class_table = ("precision", "recall", "far", "f1")
    in_heat_maps = (("slices", "frr"), ("slices", "far"))
    cells = ("tp", "fn"), ("fp", "tn")
    leads_with_classes = False

    def lead(self, run: Run, card: Scorecard, words: Words) -> Iterator[str]:
        counts = card.counts
        assert counts is not None and card.totals is not None
        purpose = _purpose(run, card)
        if counts.positives:
            yield words("run.caught", count=counts.positives, tp=counts.tp, fn=counts.fn)
        if counts.negatives:
            yield words(
                "run.accepted" if counts.fp else "run.accepted_none", count=counts.negatives, fp=counts.fp
            )
        if purpose == "rare" and counts.fp and run.criteria.prevalence is None:
            share = numbers.percent(card.totals.positives / card.totals.total, card.samples)
            yield words("run.rare", share=share)
        per_hour = card.metrics["fa_per_hour"]
        if per_hour.value is not None and per_hour.high is not None:
            hours = numbers.brief(card.negative_hours or 0)
            if per_hour.value:
                yield words("run.hourly", hours=hours, every=time_between(per_hour.value, words))
            else:
                yield words("run.hourly_none", hours=hours, high=numbers.brief(per_hour.high))
        if run.criteria.threshold_from and card.metrics["hter"].value is not None:
            yield words(
                "run.tuned_elsewhere", run=run.criteria.threshold_from, hter=value_text("hter", card, words)
            )

    def noticed_changes(self, old: Scorecard, new: Scorecard, words: Words, /, **names: str) -> Iterator[str]:
        assert old.counts is not None and new.counts is not None
        if count := new.counts.positives:
            yield words(
                "page_one.misses_moved", **names, count=count, before=old.counts.fn, after=new.counts.fn
            )
        if old.stream and new.stream:
            yield words(
                "page_one.firings_moved", **names, before=old.stream.firings, after=new.stream.firings
            )
        elif count := new.counts.negatives:
            yield words(
                "page_one.alarms_moved", **names, count=count, before=old.counts.fp, after=new.counts.fp
            )

    def headline(self, run: Run, card: Scorecard) -> Keys:
        match _purpose(run, card):
            case "hourly":
                return "frr", "fa_per_hour", "f1"
            case "trials":
                # At the threshold of equal errors, FAR and FRR would only repeat the EER.
                at_eer = card.threshold is not None and card.threshold.rule.kind == "eer"
                return "eer", "min_dcf", *(() if at_eer else ("frr", "far"))
            case "rare":
                return "precision", "recall", "f1"
        return "accuracy", "precision", "recall", "f1"

    def compared(self, run: Run, card: Scorecard) -> Keys:
        return ("frr", "far") if _purpose(run, card) == "general" else self.headline(run, card)

    def front_chart(self, run: Run, card: Scorecard) -> str:
        charts = {"hourly": "per_hour", "trials": "trade_off", "rare": "precision_recall"}
        return charts.get(_purpose(run, card), "error_rates")

    def main_metrics(self, run: Run, card: Scorecard) -> Keys:
        added = {"trials": ("min_dcf",), "rare": ("average_precision",)}.get(_purpose(run, card), ())
        return *_MAIN, *added, *(("hter",) if run.criteria.threshold_from else ())

    def worked_sum(self, key: str, card: Scorecard, words: Words) -> tuple[str, str] | None:
        if key not in _SUMS:
            return None
        assert card.tally is not None
        totals = card.tally.totals
        symbols = {name: name.upper() for name in (*totals._fields, "far", "frr")}
        symbols |= {name: words.short(name) for name in ("recall", "specificity")}
        symbols |= {"total": "N", "hours": words("unit.hours_symbol")}
        if card.tally.has_usable_prevalence and key in _AT_PREVALENCE:
            return _SUMS[key].format(**symbols), words("cost.at_prevalence")
        values = {name: numbers.total(count) for name, count in totals._asdict().items()}
        values |= {name: value_text(name, card, words) for name in ("far", "frr", "recall", "specificity")}
        values |= {
            "total": numbers.total(totals.total),
            "hours": numbers.brief(card.tally.negative_hours or 0),
        }
        return _SUMS[key].format(**symbols), _SUMS[key].format(**values)

    def class_order(self, card: Scorecard) -> tuple[str, ...]:
        """The classes, the positive one first."""
        return card.confusion.classes[::-1]


def time_between(per_hour: float, words: Words) -> str:
    """The time between events that come this often, such as "58 minutes"."""
    hours = 1 / per_hour
    unit, size = (
        ("hours", hours)
        if hours >= 2
        else ("minutes", hours * 60)
        if hours >= 1 / 30
        else ("seconds", hours * 3600)
    )
    return words(f"page_one.{unit}", size=numbers.brief(float(f"{size:.2g}")))


def _purpose(run: Run, card: Scorecard) -> str:
    """What the users of such a run decide on, which page one leads with."""
    groups, totals = card.sampling.groups, card.totals
    are_trials = run.source.is_score_list or (groups is not None and len(groups.codes) == 2)
    if card.negative_hours and not are_trials:
        return "hourly"
    if are_trials and card.metrics["min_dcf"].value is not None:
        return "trials"
    share = run.criteria.prevalence or (totals.positives / totals.total if totals and totals.total else 0)
    return "rare" if 0 < share < _RARE else "general"
