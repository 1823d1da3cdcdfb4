"""A stream in words."""

from collections.abc import Iterator

from reporter.measure.scorecard import Scorecard
from reporter.model.run import Run
from reporter.render import numbers
from reporter.render.views.tasks.base import Keys, value_text
from reporter.render.views.tasks.binary import BinaryPresentation, time_between
from reporter.render.words import Words

_MAIN = ("frr", "fa_per_hour", "recall", "far", "precision", "f1", "eer", "auc")


class StreamPresentation(BinaryPresentation):
    in_subject = ("frr", "fa_per_hour")
    in_comparison = _MAIN
    in_trends = ("frr", "fa_per_hour", "far", "f1", "eer", "auc")
    in_slices = ("frr", "fa_per_hour"), ("far",)
    in_heat_maps = (("slices", "frr"), ("slices", "fa_per_hour"))
    extra_terms = ("refractory",)

    def lead(self, run: Run, card: Scorecard, words: Words) -> Iterator[str]:
        counts, stream, per_hour = card.counts, card.stream, card.metrics["fa_per_hour"]
        assert counts is not None and stream is not None
        if counts.positives:
            yield words("run.caught", count=counts.positives, tp=counts.tp, fn=counts.fn)
        if per_hour.value is not None:
            hours = numbers.brief(card.negative_hours or 0)
            key = "stream.fired" if stream.firings else "stream.fired_none"
            every = time_between(per_hour.value, words) if per_hour.value else ""
            yield words(
                key, count=stream.firings, hours=hours, every=every, fp=counts.fp, recordings=counts.negatives
            )
            if per_hour.high is None:
                yield words("stream.too_few_recordings")
            elif not stream.firings:
                yield words("stream.none_shows", high=numbers.brief(per_hour.high))
        elif counts.negatives:
            yield words("stream.fired_in", count=stream.firings, recordings=counts.negatives)
        if run.criteria.threshold_from and card.metrics["hter"].value is not None:
            hter = value_text("hter", card, words)
            yield words("run.tuned_elsewhere", run=run.criteria.threshold_from, hter=hter)

    def counting_rule(self, card: Scorecard, words: Words) -> str | None:
        assert card.stream is not None
        frames, seconds = card.stream.refractory, card.stream.frame_seconds
        window = words("stream.frames", count=frames)
        if seconds:
            aside = words("stream.seconds", seconds=numbers.brief(float(f"{frames * seconds:.2g}")))
            window = words("join.aside", text=window, aside=aside)
        return words("stream.rule", window=window)

    def headline(self, run: Run, card: Scorecard) -> Keys:
        return ("frr", "fa_per_hour") if card.negative_hours else ("frr", "far", "eer")

    def compared(self, run: Run, card: Scorecard) -> Keys:
        return self.headline(run, card)

    def main_metrics(self, run: Run, card: Scorecard) -> Keys:
        return (*_MAIN, "hter") if run.criteria.threshold_from else _MAIN

    def worked_sum(self, key: str, card: Scorecard, words: Words) -> tuple[str, str] | None:
        if key != "fa_per_hour":
            return super().worked_sum(key, card, words)
        assert card.tally is not None
        firings, hours = card.tally.false_accepts or 0, card.tally.negative_hours or 0
        return words("stream.formula"), f"{numbers.total(firings)} / {numbers.brief(hours)}"
