"""Streams: binary runs whose samples are recordings, with a score for each frame."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from reporter.measure.curves import Curve
from reporter.measure.disclosure import shown_ids
from reporter.measure.metrics.counts import CountMetric
from reporter.measure.metrics.firings import FiringsPerHour, StreamRefitting, has_hourly_budget
from reporter.measure.sampling import Sampling
from reporter.measure.scorecard import FalseWake, Scorecard, StreamCounts
from reporter.measure.streams import StreamEvidence
from reporter.measure.tasks.base import SearchedRate, WatchedEvents
from reporter.measure.tasks.binary import BINARY, PER_HOUR, Binary, by_length
from reporter.measure.thresholds import Threshold
from reporter.model.criteria import ThresholdRule
from reporter.model.frames import Frames
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.model.samples import Floats, Samples
from reporter.stats.firings import FiringCounter

# Frame rates that differ by less are the same: a recording's last few frames are often missing.
_SAME_RATE = 0.1
FIRINGS_PER_HOUR = FiringsPerHour(**vars(PER_HOUR))


class Streams(Binary):
    name, wording = "stream", "frame-by-frame"
    # A long recording is likelier to fire than a short one, so FAR would call it weak for its length.
    slice_rates = ("frr", "fa_per_hour")
    per_hour = FIRINGS_PER_HOUR

    def decide(self, run: Run, samples: Samples, sampling: Sampling) -> StreamEvidence:
        """Decides as a binary run of the recordings' peaks, but a budget an hour is spent on firings."""
        frames, criteria = samples.frames, run.criteria
        assert frames is not None and criteria.refractory is not None
        peaks = frames.peaks(lowest=criteria.lower_is_positive)
        samples = replace(samples, scores=peaks, durations=_durations(run, samples))
        if sampling.weights is not None:  # each row has its own length now
            run = replace(run, criteria=replace(criteria, negative_hours=None))
        plain = super().decide(run, samples, sampling)
        signed = frames if plain.sign > 0 else Frames(-frames.scores, frames.lengths)
        evidence = StreamEvidence(
            **{each.name: getattr(plain, each.name) for each in fields(plain)},
            counter=FiringCounter(signed, ~plain.truth, criteria.refractory),
            recordings=np.arange(len(samples)),
            fired=np.zeros(len(samples), np.int64),
        )
        threshold = plain.threshold
        assert threshold is not None
        return evidence.decided_by(
            evidence.threshold_for(threshold.rule) if threshold.rule.is_fitted else threshold
        )

    def primary(self, rules: Iterable[ThresholdRule | None]) -> str:
        key = super().primary(rules)
        return "fa_per_hour" if key == "far" else key

    def scorecard(self, evidence: Any) -> Scorecard:
        lengths = evidence.counter.frames.lengths[evidence.recordings]
        frame_seconds = _frame_seconds(evidence.durations, lengths)
        counts = StreamCounts(
            int(lengths.sum()), evidence.counter.window, frame_seconds, int(evidence.fired.sum())
        )
        return replace(super().scorecard(evidence), stream=counts)

    def curve(self, evidence: Any, marked: Sequence[Threshold] = ()) -> Curve | None:
        curve = super().curve(evidence, marked)
        return curve and evidence.with_firings(curve)

    def usual_rules(self, evidence: Any) -> list[ThresholdRule]:
        budgets = (5.0, 2.0, 1.0, 0.5, 0.1) if evidence.weighted_hours else ()
        hourly = (ThresholdRule("fa_per_hour", budget) for budget in budgets)
        return [*hourly, ThresholdRule("eer"), ThresholdRule("f1")]

    def watched_events(self, evidence: Any) -> list[WatchedEvents]:
        watched = WatchedEvents(
            "fa_per_hour",
            ~evidence.truth,
            evidence.fired > 0,
            overall=not has_hourly_budget(evidence),
            in_slices=True,
            follows_threshold=True,
            events=evidence.firings,
        )
        return [watched]

    def searched_rates(self, evidence: Any) -> list[SearchedRate]:
        """Misses, and firings an hour; with no hours, the recordings that fire."""
        misses, accepts, _ = super().searched_rates(evidence)
        if evidence.weighted_hours:
            accepts = replace(
                accepts, metric="fa_per_hour", losses=evidence.fired, sizes=evidence.firings.hours
            )
        return by_length(
            [misses, accepts], evidence.truth, evidence.counter.frames.lengths[evidence.recordings]
        )

    def false_wakes(self, evidence: Any, samples: Samples, most: int | None) -> list[FalseWake]:
        found = evidence.counter.firings(evidence.cut(evidence.threshold.value))
        order = np.argsort(-found.peaks, kind="stable")[:most]
        rows, frames = found.recordings[order], found.frames[order]
        ids = shown_ids(samples, rows)
        seconds = [None] * len(rows)
        if evidence.durations is not None:
            seconds = (
                (frames * evidence.durations[rows] / evidence.counter.frames.lengths[rows]).round(3).tolist()
            )
        return [
            FalseWake(row + 1, sample_id, samples.classes[samples.labels[row]], frame, time, float(str(peak)))
            for row, sample_id, frame, time, peak in zip(
                rows.tolist(), ids, frames.tolist(), seconds, evidence.sign * found.peaks[order], strict=True
            )
        ]

    def exported_columns(self, run: Run, samples: Samples) -> dict[str, Any]:
        from reporter.measure.sampling_columns import sampling_of

        evidence = self.decide(run, samples, sampling_of(run, samples))
        places: list[list[str]] = [[] for _ in range(len(samples))]
        for wake in sorted(self.false_wakes(evidence, samples, None), key=lambda wake: wake.frame):
            places[wake.row - 1].append(str(wake.frame if wake.seconds is None else wake.seconds))
        unit = "frames" if evidence.durations is None else "seconds"
        return {"false_wakes": evidence.fired, f"false_wake_{unit}": [" ".join(in_row) for in_row in places]}

    def converted_criteria(
        self, recorded: tuple[Run, Samples], model: tuple[Run, Samples]
    ) -> tuple[dict[str, Any], list[Notice]]:
        """A window that lasts as long. A longer one would hide firings, whatever the model."""
        run, window = recorded[0], model[0].criteria.refractory
        assert window is not None and recorded[1].frames is not None and model[1].frames is not None
        mine = _frame_seconds(_durations(*recorded), recorded[1].frames.lengths)
        theirs = _frame_seconds(_durations(*model), model[1].frames.lengths)
        if mine and theirs and abs(theirs / mine - 1) > _SAME_RATE:
            window = max(1, round(window * theirs / mine))
        details: dict[str, str | int | float] = {"run": run.name, "own": run.criteria.refractory or 0}
        notice = Notice("windows_differ", details | {"window": window, "model": model[0].name})
        return {"refractory": window}, [] if window == run.criteria.refractory else [notice]

    def cautions(self, run: Run, card: Scorecard) -> Iterator[Notice]:
        if card.negative_hours is None:
            yield Notice("stream_without_durations")
        # A stream's report does not lead with accuracy.
        yield from (notice for notice in super().cautions(run, card) if notice.code != "accuracy_misleads")

    def cautions_about_pair(self, old: Scorecard, new: Scorecard) -> Iterator[Notice]:
        """Warns of fewer misses beside more false wakes.

        False wakes are too rare for a rise to be proved, so any rise puts fewer misses in doubt.
        """
        assert old.threshold and new.threshold and old.stream and new.stream
        if old.threshold.rule.kind == new.threshold.rule.kind == "fa_per_hour" or new.no_model:
            return
        before, after = (
            card.metrics["fa_per_hour"].value or (card.stream.firings if card.stream else 0)
            for card in (old, new)
        )
        if after > before and (new.metrics["frr"].value or 0) < (old.metrics["frr"].value or 0):
            yield Notice("traded_errors", {"before": old.stream.firings, "after": new.stream.firings})


def _durations(run: Run, samples: Samples) -> Floats | None:
    """Each recording's seconds.

    With --negative-hours, the recordings share those hours by their numbers of frames.
    """
    hours, frames = run.criteria.negative_hours, samples.frames
    if not hours or frames is None:
        return samples.durations
    of_negatives = frames.lengths[samples.labels != samples.classes.index(run.criteria.positive)].sum()
    return frames.lengths * (3600 * hours / of_negatives) if of_negatives else samples.durations


def _frame_seconds(durations: Floats | None, lengths: Any) -> float | None:
    return None if durations is None else float(durations.sum(dtype=np.float64) / lengths.sum())


def _for_streams(metric: Any) -> Any:
    if metric is PER_HOUR:
        return FIRINGS_PER_HOUR
    return replace(metric, refitting=StreamRefitting) if isinstance(metric, CountMetric) else metric


STREAMS = Streams(*map(_for_streams, BINARY.metrics.values()))
