"""A ranking's report."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from reporter.analysis.comparison.changes import Change
from reporter.analysis.ranking.result import Candidate, Closeup, RankedOn, Ranking
from reporter.measure.tasks import METRICS
from reporter.model.notice import Notice
from reporter.render import numbers
from reporter.render.charts import detection
from reporter.render.charts.chart import Chart, HeatMap
from reporter.render.colours import DASHES, SERIES
from reporter.render.tables import Table
from reporter.render.text import capitalised, shortened
from reporter.render.views.base import Style, View, glossary, names_in
from reporter.render.views.parts import sampling
from reporter.render.views.parts.checks import Advice, CheckLine, DecisionWording
from reporter.render.views.parts.conclusion import change_clause, tone_of
from reporter.render.views.parts.page_one import PageOne, Section
from reporter.render.views.ranking.tables import RankingTables

_NAMED_IN_WORDS = 4
_REGRESSIONS_IN_WORDS = 2
_MOST_IN_BRIEF = 20
_MOST_ON_PAGE_ONE = 8


class RankingView(View):
    kind = "ranking"

    def __init__(self, ranking: Ranking, style: Style) -> None:
        runs = [run for each in ranking.candidates for run in each.runs]
        words = (
            style.words.about(ranking.leader.runs[0])
            .with_limits_of(runs)
            .among(
                (each.name for each in ranking.test_sets),
                (run.name for run in runs),
                (each.name for each in ranking.candidates),
            )
        )
        super().__init__(ranking, replace(style, words=words))
        self.ranking, self.tables = ranking, RankingTables(ranking, self.words)
        self.leader = words.short_name(ranking.leader.name)
        self._tied = [each for each in ranking.standing("tied") if each.overall.difference]
        self._counted = [test_set for test_set in ranking.test_sets if test_set.counted]

    @cached_property
    def warnings(self) -> list[str]:
        return self.words.notices(map(self._with_test_set_in_words, self.ranking.notices))

    def _with_test_set_in_words(self, notice: Notice) -> Notice:
        """The notice without the fingerprint by which analysis and JSON know a test set with no name."""
        if notice.code != "rank_samples_left_out":
            return notice
        if len(self.ranking.test_sets) == 1:
            return replace(notice, code="rank_samples_left_out_of_all")
        label = self.tables.set_label(str(notice.details["name"]))
        return replace(notice, details={**notice.details, "name": label})

    def _listed(self, names: Iterable[str]) -> str:
        """Names in a sentence, such as "a, b and c", or "a, b, c and 9 more"."""
        words, every = self.words, [self.words.short_name(name) for name in names]
        if len(every) > _NAMED_IN_WORDS:
            every[_NAMED_IN_WORDS - 1 :] = [words("rank.others", count=len(every) - _NAMED_IN_WORDS + 1)]
        *first, last = every
        return words("rank.and", first=words("join.list").join(first), last=last) if first else last

    @property
    def _outcome(self) -> str:
        ranking = self.ranking
        if ranking.obstacles:
            return "unknown"
        if ranking.lost_test_sets:
            return "uneven"
        if ranking.winner is None:
            return "tied" if len(self._tied) < 3 else "many_tied"
        if ranking.decision.recommended or ranking.leader.name == ranking.baseline:
            return "winner"
        return "regressed" if "regressions" in ranking.decision.blockers else "not_ready"

    @property
    def heading(self) -> str:
        ranking, outcome = self.ranking, self._outcome
        fields: dict[str, object] = {"leader": self.leader, "count": len(ranking.candidates)}
        if outcome == "uneven":
            fields["sets"] = self._listed(map(self.tables.set_label, ranking.lost_test_sets))
        elif outcome == "regressed" and ranking.against_rival:
            fields["rival"] = self.words.short_name(ranking.against_rival.rival)
        elif outcome.endswith("tied"):
            fields["names"] = self._listed(each.name for each in (ranking.leader, *self._tied))
            fields["tied"] = len(self._tied) + 1
        return self.words(f"rank.title_{outcome}", **fields)

    @property
    def subject(self) -> str:
        return self.words("join.labelled", label=self.ranking.experiment, text=self.heading)

    @property
    def tone(self) -> str | None:
        tone = tone_of(self.ranking.decision)
        return "mixed" if tone == "worse" else tone

    @property
    def is_grouped(self) -> bool:
        return any(test_set.groups for test_set in self._counted)

    @property
    def facts(self) -> list[tuple[str, str]]:
        words, ranking = self.words, self.ranking
        runs, count = sum(len(each.runs) for each in ranking.candidates), len(ranking.candidates)
        by = shortened(words("join.list").join(ranking.by))
        facts = [
            (words("site.experiment"), shortened(ranking.experiment)),
            (
                words("rank.candidates"),
                words("rank.from_runs", count=count, runs=runs, by=by) if by else f"{count:,}",
            ),
            (words("label.baseline"), words.short_name(ranking.baseline or "", 60)),
        ]
        if len(self._counted) > _NAMED_IN_WORDS:
            facts.append((words("compare.test_sets"), f"{len(self._counted):,}"))
        else:
            for test_set in self._counted:
                is_alone = len(ranking.test_sets) == 1 and not test_set.is_named
                facts.append(
                    (
                        words("label.test_set") if is_alone else self.tables.set_label(test_set.name),
                        self._size(test_set),
                    )
                )
        if (rule := ranking.rule) is not None:
            facts.append(
                (
                    words("label.threshold"),
                    words.rule(rule) if rule.is_fitted else numbers.exact(rule.value),
                )
            )
        weights = dict.fromkeys(
            test_set.weight_column for test_set in self._counted if test_set.weight_column
        )
        facts.append((words("label.weighted_by"), shortened(words("join.list").join(weights), 40)))
        return [(label, text) for label, text in facts if text]

    def _size(self, test_set: RankedOn) -> str:
        words = self.words
        text = words("compare.needed_samples", count=test_set.samples)
        if test_set.groups and test_set.group_count:
            text = sampling.drawn_from(test_set.samples, test_set.groups, test_set.group_count, words)
        return words("rank.in_folds", text=text, count=test_set.folds) if test_set.folds > 1 else text

    @property
    def lead(self) -> list[str]:
        answer = (self._leader_sentence(), *self._field(), *self._lost_test_sets(), *self._against_rival())
        return list(filter(None, map(self.words.sentences, (answer, (*self._tie_breakers(), *self._luck())))))

    def _harms(self) -> Iterator[str]:
        yield from self._lost_test_sets()
        if (compared := self.ranking.against_rival) is None:
            return
        if compared.regressions:
            yield capitalised(self._clauses(compared.regressions)) + self.words("join.stop")
        if compared.unconfirmed:
            yield self.words("compare.unconfirmed", clauses=self._clauses(compared.unconfirmed))

    @cached_property
    def page_one(self) -> PageOne:
        words, key = self.words, self.ranking.primary
        about = words.gist(key) and words("join.labelled", label=words.plain_name(key), text=words.gist(key))
        standings = self.tables.standings(_MOST_ON_PAGE_ONE, on_page_one=True)
        sections = (
            Section(
                words("rank.standings"),
                words.sentences(self._unranked()),
                standings,
                note=words.sentences(filter(None, (about, standings.note))),
            ),
            Section(words("page_one.worse"), words.sentences(self._harms())),
            Section(words("page_one.how_sure"), words.sentences(self._tie_breakers())),
        )
        return PageOne(list(filter(None, sections)))

    def _value(self, candidate: Candidate) -> str:
        return self.words.value(
            self.ranking.primary, candidate.overall.value(self.ranking.primary), self.tables.samples
        )

    def _amount(self, size: float | None) -> str:
        return self.words.size(self.ranking.primary, size or 0.0, self.tables.samples)

    def _leader_sentence(self) -> str:
        words, ranking, leader = self.words, self.ranking, self.ranking.leader
        repeats = sum(leader.test_sets[test_set.name].runs for test_set in self._counted) // max(
            1, len(self._counted)
        )
        over = (
            [words(f"rank.over_{ranking.repeats}", count=repeats)]
            if repeats > 1 and ranking.repeats != "none"
            else []
        )
        if len(self._counted) > 1:
            over.append(words("rank.over_sets", count=len(self._counted)))
        fields = {"leader": self.leader, "metric": words.short(ranking.primary), "value": self._value(leader)}
        if len(ranking.standing(None)) + 1 == len(ranking.candidates):
            return words("rank.alone", **fields)
        if len(over) > 1:
            over = [words("rank.over_both", first=over[0], last=over[1])]
        return (
            words("rank.leads_on_average", **fields, over=over[0]) if over else words("rank.leads", **fields)
        )

    def _field(self) -> Iterator[str]:
        words, ranking, tied = self.words, self.ranking, self._tied
        behind = ranking.standing("behind")
        if tied:
            yield words(
                "rank.tied_many" if len(tied) > _NAMED_IN_WORDS else "rank.tied",
                count=len(tied),
                names=self._listed(each.name for each in tied),
                value=self._value(tied[-1]),
            )
        if behind:
            key = "rank.behind" if len(behind) + 1 < len(ranking.candidates) else "rank.all_behind"
            yield words(
                key,
                count=len(behind),
                name=words.short_name(behind[0].name),
                size=self._amount(behind[0].overall.delta),
            )
        yield from self._unranked()

    def _unranked(self) -> Iterator[str]:
        words, ranking = self.words, self.ranking
        for reason in ("untested", "undefined", "not_evaluated"):
            if names := [each.name for each in ranking.candidates if each.overall.obstacle == reason]:
                yield words(
                    f"rank.field_{reason}",
                    count=len(names),
                    names=self._listed(names),
                    metric=words.short(ranking.primary),
                )

    def _lost_test_sets(self) -> Iterator[str]:
        ranking = self.ranking
        for name in ranking.lost_test_sets[:_REGRESSIONS_IN_WORDS]:
            yield self.words(
                "rank.lost",
                set=self.tables.set_label(name),
                rival=self.words.short_name(ranking.leader_on(name).name),
                size=self._amount(ranking.leader.test_sets[name].delta),
            )

    def _against_rival(self) -> Iterator[str]:
        words, ranking, compared = self.words, self.ranking, self.ranking.against_rival
        if compared is None:
            return
        role = "baseline" if ranking.baseline else "runner_up"
        names = {
            "leader": self.leader,
            "rival": words(f"rank.role_{role}", name=words.short_name(compared.rival)),
        }
        baseline = next((each.overall for each in ranking.candidates if each.name == ranking.baseline), None)
        # With two candidates, the sentence before has said as much.
        beats = (
            baseline.delta
            if baseline and baseline.standing == "behind" and len(ranking.candidates) > 2
            else None
        )
        if beats:
            yield words("rank.beats", **names, size=self._amount(beats))
        if count := len(compared.regressions):
            key = "regressions_many" if count > _REGRESSIONS_IN_WORDS else "regressions"
            clauses = self._clauses(compared.regressions)
            yield words(f"{'compare' if beats else 'rank'}.{key}", **names, count=count, clauses=clauses)
        elif (
            "worse" in compared.decision.blockers or compared.unconfirmed or not ranking.decision.shows_a_gain
        ):
            pass  # that no slice stands out is no comfort then
        elif compared.places:
            yield words(
                "compare.no_regression" if beats else "rank.no_regression", **names, count=compared.places
            )
        elif ranking.baseline:
            yield words("compare.no_slices")
        if compared.unconfirmed:
            yield words("compare.unconfirmed", clauses=self._clauses(compared.unconfirmed))

    def _clauses(self, changes: Sequence[tuple[str, Change]]) -> str:
        words, clauses = self.words, []
        for name, change in changes[:_REGRESSIONS_IN_WORDS]:
            clause = change_clause(change, words)
            several = len(self.ranking.test_sets) > 1
            clauses.append(
                words("rank.on_set", set=self.tables.set_label(name), text=clause) if several else clause
            )
        return words("join.clauses").join(clauses)

    def _tie_breakers(self) -> Iterator[str]:
        """The sentences on what would part those that are tied."""
        words, ranking = self.words, self.ranking
        bottom, top = METRICS[ranking.primary].bounds
        if self._tied and ranking.detectable is not None:
            is_in_reach = ranking.detectable < top - bottom
            yield words(
                "rank.detectable" if is_in_reach else "compare.detects_nothing",
                size=self._amount(ranking.detectable),
            )
            lacking = (
                ranking.repeats
                if self._tied[0].overall.mostly_training
                else "groups"
                if self.is_grouped
                else "samples"
            )
            yield words(f"rank.more_{lacking}")

    def _luck(self) -> Iterator[str]:
        """The sentences on the luck that the figures leave out."""
        words, ranking = self.words, self.ranking
        if ranking.flattery:
            yield words("rank.flattery", size=self._amount(ranking.flattery))
        if len(self._counted) > 1 and not (ranking.lost_test_sets or ranking.obstacles):
            yield words("rank.lost_none")
        if ranking.repeats == "none" and ranking.test_sets:
            yield words("rank.one_run_each")

    @property
    def advice(self) -> Advice:
        ranking, decision, key = self.ranking, self.ranking.decision, None
        if decision.recommended:
            key = "best" if not ranking.baseline else "leader" if ranking.winner else "better_but_tied"
        elif decision.blockers in (["inconclusive"], ["baseline_leads"]):
            key = "keep" if ranking.baseline else "tied"
        elif not ranking.test_sets and "reported" not in decision.blockers:
            key = "own_value"
        return self._decision.advice(
            len(ranking.against_rival.regressions) if ranking.against_rival else 0, key=key
        )

    @cached_property
    def _decision(self) -> DecisionWording:
        ranking = self.ranking
        rival = ranking.against_rival.rival if ranking.against_rival else ranking.baseline
        old = self.words.short_name(rival or ranking.candidates[1].name)
        return DecisionWording(ranking.decision, self.words, old, self.leader, ranking.primary)

    @property
    def checks(self) -> list[CheckLine]:
        return self._decision.lines()

    @property
    def assumption(self) -> str:
        return super().assumption if self.ranking.test_sets else self.words("reported.assumed")

    def main_tables(self) -> list[Table]:
        tables = self.tables
        every = tables.standings(_MOST_IN_BRIEF), tables.by_test_set(_MOST_IN_BRIEF), tables.regressions()
        return [table for table in every if table]

    def _charts(self) -> dict[str, Chart | HeatMap | None]:
        words, det_axes = self.words, self.style.settings.det_axes
        drawn = [each for each in self.ranking.closeups if each.curves]
        if len(self._counted) == 1 and drawn:
            traces = self._traces(drawn[0])
            per_hour = detection.per_hour_chart(traces, words)
            return {
                "trade_off": detection.trade_off_chart(traces, words, det_axes=det_axes),
                "per_hour": per_hour,
                "roc": None if per_hour else detection.roc_chart(traces, words),
            }
        return {
            f"trade_off_{number}": self.tables.titled(
                detection.trade_off_chart(self._traces(each), words, det_axes=det_axes), each.test_set
            )
            for number, each in enumerate(drawn, start=1)
        }

    def _traces(self, closeup: Closeup) -> list[detection.Trace]:
        """The finalists' curves, with the leader last so that it lies on top."""
        names = self.ranking.finalists
        looks = dict(zip(names, zip(SERIES, DASHES, strict=True), strict=False))
        return [
            detection.Trace(curve.roc, self.words.short_name(name, 30), *looks[name], hours=curve.hours)
            for name, curve in reversed(closeup.curves.items())
        ]

    @property
    def curves_note(self) -> str:
        words, ranking = self.words, self.ranking
        is_pooled = any(each.is_pooled for each in ranking.closeups)
        notes = [words("rank.curves_pooled" if is_pooled else f"rank.curves_{ranking.repeats}")]
        if len(self._counted) > 1:
            notes.append(words("rank.curves_trade_off"))
        if len(self._counted) > len(ranking.closeups):
            notes.append(words("rank.closeups_cut", shown=len(ranking.closeups), count=len(self._counted)))
        return words.sentences(notes)

    @property
    def method(self) -> str:
        words, ranking = self.words, self.ranking
        if ranking.level is None:
            return words("rank.method_figures")
        sentences = [
            words("rank.method", level=f"{ranking.level:.2g}"),
            words(f"rank.method_{ranking.repeats}"),
        ]
        if len(self._counted) > 1:
            sentences.append(words("rank.method_sets"))
        return words.sentences(sentences)

    def terms(self) -> list[tuple[str, str]]:
        groups = ["group"] if self.is_grouped else []
        if any(test_set.weight_column for test_set in self._counted):
            groups.append("weight")
        terms = ("tied", "points", "interval", *groups) if self.ranking.test_sets else ("reported",)
        return glossary(self.words, self.tables.metric_keys, terms)

    def essential_names(self) -> Iterable[str]:
        ranking, compared = self.ranking, self.ranking.against_rival
        places = [where for closeup in ranking.closeups for where, _ in closeup.places]
        if compared:
            places += (change.where for _, change in (*compared.regressions, *compared.unconfirmed))
        candidates, test_sets = (
            (each.name for each in ranking.candidates),
            (test_set.name for test_set in ranking.test_sets),
        )
        return *candidates, *test_sets, *names_in(places)
