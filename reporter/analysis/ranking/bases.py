"""What a standing rests on: one test set, the folds of a cross-validation, or several of either."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reporter.analysis.ranking.aligned import AlignedTestSet
from reporter.analysis.ranking.candidates import Entry, seeds_of
from reporter.measure.tasks import METRICS
from reporter.model.estimate import TOO_FEW, Estimate, PartMetrics
from reporter.model.samples import Floats, Rows
from reporter.stats import repeats
from reporter.stats.intervals import Z, critical_value
from reporter.stats.repeats import Noise

MetricsByEntry = Mapping[Entry, PartMetrics]


@dataclass(frozen=True, eq=False)
class StandingBasis:
    """The test sets that one standing rests on, each whole or in folds. Its figure is their mean."""

    sets: Sequence[Sequence[AlignedTestSet]]
    figures: MetricsByEntry
    folds: bool

    @cached_property
    def aligned_sets(self) -> list[AlignedTestSet]:
        return [aligned for folds in self.sets for aligned in folds]

    @cached_property
    def weights(self) -> Floats:
        return np.array([1 / len(folds) / len(self.sets) for folds in self.sets for _ in folds])

    def covers(self, name: str) -> bool:
        return all(name in aligned.entries for aligned in self.aligned_sets)

    def estimates(self, name: str, key: str) -> list[list[Estimate]]:
        """The estimate of each of a candidate's runs, by test set or fold."""
        absent = Estimate(reason="not_measured")
        return [
            [self.figures[entry].metrics.get(key, absent) for entry in aligned.entries[name]]
            for aligned in self.aligned_sets
        ]

    def values(self, name: str, key: str) -> list[Floats]:
        return [np.array([each.value for each in of_runs], float) for of_runs in self.estimates(name, key)]

    @cached_property
    def unit_codes(self) -> list[Rows] | None:
        """For the independent units of each set or fold, codes that are the same wherever a unit comes back.

        None where some have groups and others do not, so that it cannot be told what they share.
        """
        if len({aligned.sampling.groups is None for aligned in self.aligned_sets}) > 1:
            return None
        if len(self.aligned_sets) == 1:
            groups = self.aligned_sets[0].sampling.groups
            return [np.arange(self.aligned_sets[0].size if groups is None else groups.count)]
        import pyarrow as pa

        from reporter.measure.text_columns import encode_together

        def names(aligned: AlignedTestSet) -> pa.ChunkedArray:
            groups, samples = aligned.sampling.groups, aligned.common[1]
            if groups is not None:
                return pa.chunked_array([groups.names], pa.string()).take(np.unique(groups.members[1]))
            if samples.ids is not None:
                return samples.ids
            # With no ids, the same labels in the same order may be the same samples.
            return pa.chunked_array(
                [[f"{aligned.fingerprint} {aligned.fold} {row}" for row in range(len(samples))]]
            )

        columns = list(map(names, self.aligned_sets))
        return np.split(encode_together(columns)[1], np.cumsum([len(column) for column in columns])[:-1])

    @property
    def is_grouped(self) -> bool:
        return self.aligned_sets[0].sampling.groups is not None

    @cached_property
    def unit_count(self) -> int | None:
        return None if self.unit_codes is None else 1 + max(int(codes.max()) for codes in self.unit_codes)

    @cached_property
    def overlaps(self) -> bool:
        """Whether a sample or a group may be in two of the sets or folds."""
        return self.unit_codes is None or self.unit_count != sum(map(len, self.unit_codes))

    def sample_noise(self, noises: Sequence[Noise]) -> Noise:
        """The sampling noise of the mean, from that of each set or fold."""
        weighted = (
            Noise(noise.variance * weight**2, noise.freedom)
            for noise, weight in zip(noises, self.weights, strict=True)
        )
        return repeats.dependent(weighted) if self.overlaps else repeats.independent(weighted)

    @cached_property
    def _tested_shares(self) -> list[float]:
        """For each set, the share of its samples that a fold holds, even if the folds were drawn again."""
        from reporter.measure.text_columns import encode_together

        shares = []
        for folds in self.sets:
            ids = [ids for aligned in folds if (ids := aligned.common[1].ids) is not None]
            share = 1 / len(folds)
            if len(ids) == len(folds):
                distinct = len(encode_together(ids)[0])
                # Ids that start anew in each fold are row numbers, and say nothing.
                if distinct > max(map(len, ids)):
                    share = sum(map(len, ids)) / len(ids) / distinct
            shares.append(share)
        return shares

    def fold_noise(self, means: Floats) -> Noise:
        """The noise of the mean of a value for each fold. One model may be on the folds of every set."""
        by_set = np.split(means, np.cumsum([len(folds) for folds in self.sets])[:-1])
        return repeats.dependent(map(repeats.of_folds, by_set, self._tested_shares)).of_mean(len(self.sets))

    def seed_means(self, name: str, values: Sequence[Floats]) -> Floats | None:
        """Each seed's mean over the test sets, if its runs can be told by their parameters."""
        if len(values) == 1:
            return values[0]
        seeds = [seeds_of(aligned.entries[name]) for aligned in self.aligned_sets]
        if any(sorted(on_set) != sorted(set(seeds[0])) for on_set in seeds):
            return None
        return np.asarray(
            np.mean(
                [
                    [on_set[keys.index(seed)] for seed in seeds[0]]
                    for on_set, keys in zip(values, seeds, strict=True)
                ],
                0,
            )
        )

    def seed_noise(self, name: str, values: Sequence[Floats]) -> Noise:
        """The noise that seeds add to a candidate's mean.

        A lucky seed is lucky on every test set, so more of those do not average its luck away.
        """
        means = self.seed_means(name, values)
        if means is not None:
            return repeats.of_seeds(means)
        return repeats.dependent(map(repeats.of_seeds, values)).of_mean(len(values))

    def repeats_of(self, name: str, key: str) -> tuple[float, ...]:
        values = self.values(name, key)
        if self.folds:
            means = np.array([each.mean() for each in values]) if len(self.sets) == 1 else None
        else:
            means = self.seed_means(name, values)
        return tuple(means.tolist()) if means is not None and len(means) > 1 else ()

    def mean(self, name: str, key: str) -> Estimate:
        """A candidate's mean, with an interval that allows for the samples and for the luck of training."""
        estimates = self.estimates(name, key)
        every = [each for of_runs in estimates for each in of_runs]
        if undefined := [each for each in every if each.value is None]:
            return Estimate(reason=undefined[0].reason)
        if len(every) == 1:
            return every[0]
        values = self.values(name, key)
        means = np.array([of_runs.mean() for of_runs in values])
        value = float(np.clip(self.weights @ means, means.min(), means.max()))
        metric, has_ends = METRICS[key], all(each.low is not None for each in every)
        if not (has_ends or (self.folds and len(means) > 1 and metric.has_interval and not self.overlaps)):
            return Estimate(value, method=TOO_FEW if any(each.method == TOO_FEW for each in every) else None)
        training = self.fold_noise(means) if self.folds else self.seed_noise(name, values)

        def reach(end: str) -> float:
            sample = Noise()
            if has_ends:
                widths = (np.mean([abs(getattr(e, end) - e.value) for e in of_runs]) for of_runs in estimates)
                sample = self.sample_noise([Noise(float(width / Z) ** 2) for width in widths])
            # The spread between folds already holds that of their samples.
            noises = (sample, training) if self.folds else (repeats.independent((sample, training)),)
            return max(critical_value(noise.freedom) * float(noise.variance**0.5) for noise in noises)

        low, high = max(metric.bounds[0], value - reach("low")), min(metric.bounds[1], value + reach("high"))
        return Estimate(value, low, high, "mean_of_folds" if self.folds else "mean_of_runs")
