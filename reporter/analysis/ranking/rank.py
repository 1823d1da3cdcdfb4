"""Which candidate is best, which are tied with it, and can it be shipped?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from reporter.analysis.comparison.deltas import Verdict
from reporter.analysis.comparison.pairing import check_comparable
from reporter.analysis.comparison.primary import primary_key
from reporter.analysis.judgement.blockers import CHECKS, Objection, objections_to_gain
from reporter.analysis.judgement.case import Gain
from reporter.analysis.judgement.context import Context
from reporter.analysis.judgement.decision import ShipDecision
from reporter.analysis.ranking import cautions
from reporter.analysis.ranking.aligned import (
    AlignedTestSet,
    align_test_sets,
    check_slices,
    counted_sets,
    named_sets,
)
from reporter.analysis.ranking.bases import MetricsByEntry, StandingBasis
from reporter.analysis.ranking.candidates import Entry, entries_by_candidate, shared_params
from reporter.analysis.ranking.closeups import closeup
from reporter.analysis.ranking.leader import compare_leader
from reporter.analysis.ranking.result import Candidate, LeaderComparison, RankedOn, Ranking, Repeats
from reporter.analysis.ranking.standings import Placings, flattery_of, level_of, standings
from reporter.errors import InputError
from reporter.measure.metrics.base import Metric
from reporter.measure.tasks import metric_of, task_of
from reporter.model.criteria import ThresholdRule
from reporter.model.notice import Notice
from reporter.stats.differences import SIGNIFICANCE
from reporter.stats.repeats import harder_to_detect

MOST_RUNS = 2000
_FINALISTS = 5
_CLOSEUPS = 4


@dataclass(frozen=True)
class RankingBuilder:
    """Works out a ranking of `entries`, which are oldest first.

    The parameters `by` make a candidate, and `baseline` is the name of one. `baseline_elsewhere` names a
    marked baseline that cannot take part.
    """

    entries: Sequence[Entry]
    context: Context = field(default_factory=Context)
    by: tuple[str, ...] = ()
    folds: bool = False
    baseline: str | None = None
    baseline_elsewhere: str | None = None

    def __post_init__(self) -> None:
        latest = self.entries[-1].run
        if self.folds and not self.by:
            raise InputError(
                "--folds needs --by PARAM, to say which runs are the folds of one candidate.",
                code="folds",
                option="--folds",
            )
        if len(self.entries) > MOST_RUNS:
            raise InputError(
                f"{latest.experiment} has {len(self.entries):,} runs, and the limit is {MOST_RUNS:,}. "
                "Choose among them with --tag or --since."
            )
        for entry in self.entries:
            check_comparable(entry.run, latest)
        if len(self._entries_of) < 2:
            lone = f"A ranking takes two candidates, and {latest.experiment} has one"
            if len(self.entries) == 1:
                raise InputError(f"{lone}: it has only one run to rank.", code="one_run")
            raise InputError(
                f"{lone}: all its runs have the same {' and '.join(self.by)}.",
                code="one_candidate",
                option="--by",
            )

    @cached_property
    def _entries_of(self) -> dict[str, list[Entry]]:
        return entries_by_candidate(self.entries, self.by)

    @cached_property
    def _aligned_sets(self) -> list[AlignedTestSet]:
        return align_test_sets(self._entries_of, folds=self.folds)

    @cached_property
    def _test_sets(self) -> dict[str, list[AlignedTestSet]]:
        return named_sets(self._aligned_sets, folds=self.folds)

    @cached_property
    def _counted(self) -> dict[str, list[AlignedTestSet]]:
        counted = counted_sets(self._aligned_sets)
        sets = {name: [each for each in parts if each in counted] for name, parts in self._test_sets.items()}
        return {name: parts for name, parts in sets.items() if parts}

    @cached_property
    def _figures(self) -> MetricsByEntry:
        return {
            entry: aligned.figures(entry) for aligned in self._aligned_sets for entry in aligned.all_entries
        }

    @cached_property
    def _overall(self) -> StandingBasis:
        return StandingBasis(list(self._counted.values()), self._figures, self.folds)

    @cached_property
    def _rules(self) -> set[ThresholdRule | None]:
        """The rules by which the thresholds were chosen, on these samples or on others."""
        entries = (entry for aligned in self._overall.aligned_sets for entry in aligned.all_entries)
        texts = {self.context.budget_of(entry.run) or self._figures[entry].rule for entry in entries}
        return {None if text is None else ThresholdRule.parse(str(text)) for text in texts}

    @cached_property
    def _asked(self) -> str | None:
        return self.context.metric and metric_of(self.entries[-1].run, self.context.metric).key

    @cached_property
    def _primary(self) -> Metric[Any]:
        run = self.entries[-1].run
        return metric_of(run, primary_key(run, self._asked, self._rules))

    @cached_property
    def _bases(self) -> dict[str, StandingBasis]:
        if len(self._test_sets) == 1:
            return dict.fromkeys(self._test_sets, self._overall)
        sets = self._test_sets | self._counted
        return {name: StandingBasis([parts], self._figures, self.folds) for name, parts in sets.items()}

    @cached_property
    def _tables(self) -> dict[StandingBasis, Placings]:
        bases = list(dict.fromkeys((self._overall, *self._bases.values())))
        # Nothing is gained by leaving the baseline for its equal.
        names = sorted(self._entries_of, key=lambda name: name != self.baseline)
        keys = list(task_of(self.entries[-1].run).metrics)
        return dict(zip(bases, standings(bases, names, self._primary, keys), strict=True))

    @cached_property
    def _placed(self) -> list[Candidate]:
        table = self._tables[self._overall]
        if next(iter(table.values())).standing is None:
            usable = dict.fromkeys(
                k for placing in table.values() for k, e in placing.metrics.items() if e.value is not None
            )
            raise InputError(
                f"No candidate has {self._primary.key} in all its runs. "
                f"Give --metric one of {', '.join(usable)}.",
                code="unfit_metric",
                option="--metric",
            )
        candidates = []
        for name, overall in table.items():
            runs = [entry.run for entry in self._entries_of[name]]
            sets = {
                key: self._tables[basis][name] for key, basis in self._bases.items() if basis.covers(name)
            }
            candidates.append(Candidate(name, runs, shared_params(runs), overall, sets))
        return candidates

    @cached_property
    def _single_runs(self) -> list[str]:
        """Candidates with one run where others have seeds. A baseline is the very model in use."""
        if self.folds:
            return []
        repeated = [
            aligned
            for aligned in self._overall.aligned_sets
            if len(aligned.all_entries) > len(aligned.entries)
        ]
        single = (
            name for aligned in repeated for name, entries in aligned.entries.items() if len(entries) == 1
        )
        return [
            name for name in dict.fromkeys(single) if name != self.baseline or name == self._placed[0].name
        ]

    @cached_property
    def _obstacles(self) -> list[str]:
        """Why the standings cannot name a winner, however far apart they are."""
        placings, aligned_sets = [each.overall for each in self._placed], self._overall.aligned_sets
        rules = cautions.differing_rules(aligned_sets, self._figures)
        is_fitted = any(rule and rule.is_fitted for rule in self._rules)
        found = {
            "unpaired": not all(aligned.is_paired for aligned in aligned_sets),
            "rows_reordered": any(
                each.code == "rank_rows_reordered" for aligned in aligned_sets for each in aligned.notices
            ),
            "missing_test_sets": any(len(aligned.entries) < len(placings) for aligned in self._aligned_sets),
            "maybe_folds": not self.folds and cautions.look_like_folds(self._aligned_sets),
            "rules_differ": rules and is_fitted and self._primary.of_decisions,
            "undefined": any(each.obstacle == "undefined" for each in placings),
            "untested": any(each.obstacle == "untested" for each in placings),
            "single_seed": self._single_runs,
        }
        return [code for code, holds in found.items() if holds]

    @cached_property
    def _rival(self) -> Candidate:
        """The baseline, or else the runner-up."""
        return next((each for each in self._placed if each.name == self.baseline), self._placed[1])

    @cached_property
    def _against_rival(self) -> LeaderComparison | None:
        leader = self._placed[0]
        if self._rival is leader or not self._primary.has_test:
            return None
        context = replace(self.context, metric=self._primary.key)
        return compare_leader(leader.name, self._rival.name, self._test_sets, context)

    @cached_property
    def _decision(self) -> ShipDecision:
        """The judgements of the leader's runs against the rival's, and what only the whole field shows."""
        judged, objections = self._against_rival, list(self._objections_of_field())
        if self._rival is self._placed[0]:
            return ShipDecision.of([Objection("baseline_leads")], unasked=CHECKS)
        if judged is None:
            return ShipDecision.of([*objections, Objection("untested")], unasked=CHECKS)
        summed = judged.decision
        if judged.pairs > 1:
            objections += objections_to_gain(self._gain(summed.tries))
        return ShipDecision.of([*summed.objections, *objections], summed.tries, summed.targets)

    def _gain(self, tries: int) -> Gain:
        """The leader's gain, by the test that allows for seeds, folds and several test sets."""
        placing = self._rival.overall
        if placing.difference is None:
            return Gain(None, 1.0, tries)
        verdict: Verdict = (
            "better" if placing.delta and placing.difference.p < SIGNIFICANCE else "inconclusive"
        )
        return Gain(verdict, placing.difference.p, tries)

    def _objections_of_field(self) -> Iterator[Objection]:
        """The objections that only the whole field shows.

        To replace a baseline, the leader need not beat the others, so their troubles are not its own.
        """
        leader, rival = self._placed[0], self._rival
        found = dict.fromkeys(self._obstacles, True)
        if self.baseline is None:
            found["inconclusive"] = any(each.overall.difference for each in self._tied(self._placed))
        else:
            found = {
                "missing_test_sets": any(
                    (leader.name in aligned.entries) != (rival.name in aligned.entries)
                    for aligned in self._aligned_sets
                ),
                "maybe_folds": "maybe_folds" in found,
                "undefined": rival.overall.obstacle == "undefined",
                "single_seed": leader.name in self._single_runs,
            }
        found["behind_on_test_set"] = any(each.standing == "behind" for each in leader.test_sets.values())
        yield from (Objection(code) for code, holds in found.items() if holds)
        if self.baseline_elsewhere:
            yield Objection("baseline_elsewhere", {"run": self.baseline_elsewhere})

    @staticmethod
    def _tied(candidates: Sequence[Candidate]) -> list[Candidate]:
        return [each for each in candidates if each.overall.standing == "tied"]

    @cached_property
    def candidates(self) -> list[Candidate]:
        """The candidates, best first.

        A baseline that the judge finds beaten is behind, however many older candidates there are.
        """
        rival = self._rival
        if self.baseline is None or not self._decision.shows_a_gain or rival not in self._tied(self._placed):
            return self._placed
        beaten = replace(rival, overall=replace(rival.overall, standing="behind"))
        if len(rival.test_sets) == 1:
            beaten = replace(beaten, test_sets=dict.fromkeys(rival.test_sets, beaten.overall))
        return [beaten if each is rival else each for each in self._placed]

    @property
    def winner(self) -> str | None:
        leader, *others = self.candidates
        is_clear = not self._obstacles and all(each.overall.standing == "behind" for each in others)
        return leader.name if is_clear else None

    def _notices(self) -> Iterator[Notice]:
        runs = [entry.run for entry in self.entries]
        if self._asked not in (None, self._primary.key):
            yield Notice("metric_pinned", {"asked": self._asked or "", "used": self._primary.key})
        yield from cautions.about_test_sets(
            self._test_sets, list(self._entries_of), by=self.by, folds=self.folds
        )
        if rules := cautions.differing_rules(self._aligned_sets, self._figures):
            told = [*rules[:5], "..."] if len(rules) > 5 else rules
            yield Notice("rank_rules_differ", {"rules": ", ".join(told)})
        yield from (Notice("rank_single_seed", run=name) for name in self._single_runs)
        yield from cautions.about_repeats(runs, self._aligned_sets, self.by)
        # A fold may hold few groups, so long as all folds together hold enough.
        excused = {"too_few_groups"} if self.folds and "untested" not in self._obstacles else set()
        firsts = [parts[0] for parts in self._counted.values()]
        yield from (
            each
            for each in cautions.about_runs(runs, firsts, self._placed[0].name)
            if each.code not in excused
        )

    def _ranked_on(self, name: str, basis: StandingBasis) -> RankedOn:
        sampling, aligned_sets = basis.aligned_sets[0].sampling, basis.aligned_sets
        return RankedOn(
            name,
            is_named=name not in (aligned_sets[0].fingerprint, "folds"),
            counted=name in self._counted,
            samples=sum(aligned.size for aligned in aligned_sets),
            folds=len(aligned_sets),
            groups=sampling.groups,
            group_count=basis.unit_count if sampling.groups else None,
            weight_column=sampling.weight_column,
        )

    def _finalists(self) -> list[str]:
        """The leader, the baseline, those that lead where it is behind, and those tied with it.

        A cross-validation is usually of a few models, and shows as many of the others as there is room for.
        """
        leader, *others = (each for each in self._placed if each.overall.standing)
        lost = (name for name, placing in leader.test_sets.items() if placing.standing == "behind")
        victors = {next(iter(self._tables[self._bases[name]])) for name in lost}
        needed = (
            [each for each in others if each.name == self.baseline]
            + [each for each in others if each.name in victors]
            + [each for each in others if each.overall.standing == "tied"]
            + (others if self.folds else others[:1])
        )
        chosen = list(dict.fromkeys(each.name for each in needed))[: _FINALISTS - 1]
        return [leader.name, *(each.name for each in others if each.name in chosen)]

    def ranking(self) -> Ranking:
        check_slices(self._aligned_sets)
        table, key = self._tables[self._overall], self._primary.key
        nearest = self._placed[1].overall.difference
        finalists = self._finalists()
        has_seeds = any(len(aligned.all_entries) > len(aligned.entries) for aligned in self._aligned_sets)
        repeats: Repeats = "folds" if self.folds else "seeds" if has_seeds else "none"
        return Ranking(
            experiment=self.entries[-1].run.experiment,
            primary=key,
            by=self.by,
            repeats=repeats,
            rule=next(iter(self._rules)) if len(self._rules) == 1 else None,
            candidates=self.candidates,
            test_sets=[self._ranked_on(name, basis) for name, basis in self._bases.items()],
            level=level_of(table),
            flattery=flattery_of(table),
            detectable=nearest.detectable * harder_to_detect(level_of(table)) if nearest else None,
            baseline=self.baseline,
            winner=self.winner,
            obstacles=self._obstacles,
            decision=self._decision,
            against_rival=self._against_rival,
            finalists=finalists,
            closeups=[
                closeup(name, aligned_sets, finalists, key, self._figures)
                for name, aligned_sets in list(self._counted.items())[:_CLOSEUPS]
            ],
            notices=cautions.once_each(self._notices()),
        )
