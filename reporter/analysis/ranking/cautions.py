"""What a reader should know before trusting a ranking. Each warning is given once."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from reporter.analysis.comparison.seeds import is_seed
from reporter.analysis.evaluation import cautions
from reporter.analysis.ranking.aligned import AlignedTestSet
from reporter.analysis.ranking.bases import MetricsByEntry
from reporter.analysis.ranking.candidates import varying_params
from reporter.errors import quoted_list
from reporter.measure.tasks import task_of
from reporter.model.labels import folded, name_key
from reporter.model.notice import Notice
from reporter.model.run import Run

_RUNS_NAMED = 3


def once_each(notices: Iterable[Notice]) -> list[Notice]:
    """The first of each code, with the runs that have it."""
    by_code: dict[str, list[Notice]] = {}
    for notice in notices:
        by_code.setdefault(notice.code, []).append(notice)

    def named(alike: Sequence[Notice]) -> str | None:
        runs = list(dict.fromkeys(each.run for each in alike if each.run))
        more = f" (+{len(runs) - _RUNS_NAMED:,})" if len(runs) > _RUNS_NAMED else ""
        return ", ".join(runs[:_RUNS_NAMED]) + more if all(each.run for each in alike) else None

    return [replace(alike[0], run=named(alike)) for alike in by_code.values()]


def differing_rules(aligned_sets: Sequence[AlignedTestSet], figures: MetricsByEntry) -> list[str]:
    """The threshold rules on the first test set whose runs do not all have the same one."""
    for aligned in aligned_sets:
        rules = dict.fromkeys(figures[entry].rule or "prediction" for entry in aligned.all_entries)
        if len(rules) > 1 and not all(entry.run.criteria.threshold_from for entry in aligned.all_entries):
            return list(rules)
    return []


def look_like_folds(aligned_sets: Sequence[AlignedTestSet]) -> bool:
    """Whether a candidate has runs on several parts of one named data set, or with several fold numbers."""
    parts = Counter(
        (name, folded(aligned.dataset))
        for aligned in aligned_sets
        if aligned.dataset
        for name in aligned.entries
    )
    numbers = {
        (name, str(value))
        for aligned in aligned_sets
        for name, entries in aligned.entries.items()
        for entry in entries
        for param, value in entry.run.params.items()
        if "fold" in name_key(param)
    }
    return max(parts.values(), default=0) > 1 or len(numbers) > len({name for name, _ in numbers})


def about_test_sets(
    test_sets: Mapping[str, Sequence[AlignedTestSet]], names: Sequence[str], *, by: Sequence[str], folds: bool
) -> Iterator[Notice]:
    aligned_sets = [aligned for parts in test_sets.values() for aligned in parts]
    if lacking := [name for name in names if not all(name in aligned.entries for aligned in aligned_sets)]:
        sets = [
            name for name, parts in test_sets.items() if any(len(each.entries) < len(names) for each in parts)
        ]
        details: dict[str, str | int | float] = {"names": quoted_list(lacking, 5), "count": len(lacking)}
        if folds:
            yield Notice("rank_folds_missing", details | {"folds": len(aligned_sets)})
        elif by:
            yield Notice("rank_sets_missing", details | {"sets": quoted_list(sets, 5)})
        else:
            yield Notice("rank_sets_differ", {"count": len(aligned_sets)})
    uses = Counter(folded(aligned.dataset or "") for aligned in aligned_sets)
    if not folds and (
        split := [a.dataset for a in aligned_sets if a.dataset and uses[folded(a.dataset)] > 1]
    ):
        yield Notice("rank_name_shared", {"name": split[0]})
    elif by and not folds and uses[""] > 1:
        yield Notice("rank_sets_unnamed", {"count": uses[""]})
    for name, parts in test_sets.items():
        for aligned in parts:
            if aligned.left_out:
                yield Notice(
                    "rank_samples_left_out", {"name": name, "shared": aligned.size, "count": aligned.left_out}
                )
            if not aligned.is_paired:
                yield Notice("unpaired_counts_only")
            elif len(aligned.all_entries) > 1 and any(
                "id" not in e.run.source.columns for e in aligned.all_entries
            ):
                yield Notice("rank_paired_by_row")
            yield from aligned.notices


def about_repeats(
    runs: Sequence[Run], aligned_sets: Sequence[AlignedTestSet], by: Sequence[str]
) -> Iterator[Notice]:
    if seeds := [name for name in (by or varying_params(runs)) if is_seed(name)]:
        yield Notice("rank_seeds_apart", {"name": seeds[0]})
    varying = (
        varying_params(entry.run for entry in each)
        for aligned in aligned_sets
        for each in aligned.entries.values()
    )
    if others := list(dict.fromkeys(name for each in varying for name in each if not is_seed(name))):
        yield Notice("rank_repeats_differ", {"names": quoted_list(others, 5)})


def about_runs(runs: Sequence[Run], aligned_sets: Sequence[AlignedTestSet], leader: str) -> Iterator[Notice]:
    """What was found when each file was read, and all that one of the leader's runs says of each test set."""
    for run in runs:
        if run.source.skipped:
            yield Notice("rank_skipped_rows", run=run.name)
        yield from (replace(notice, run=run.name) for notice in run.source.notices)
    for aligned in aligned_sets:
        run, samples = aligned.read(aligned.entries[leader][0])
        for notice in cautions(run, samples, task_of(run).scorecard(aligned.evidence((run, samples)))):
            if notice.code == "threshold_fitted":
                yield Notice("thresholds_refitted", notice.details)
            elif notice.code not in ("skipped_rows", "amended") and notice not in run.source.notices:
                yield replace(notice, run=run.name)
