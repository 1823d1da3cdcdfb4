"""Where an experiment's latest run stands, in words that a history, a digest and a site share."""

from collections.abc import Iterator
from dataclasses import replace

from reporter.analysis.history import History
from reporter.analysis.judgement.blockers import CHECKS, CheckName
from reporter.analysis.judgement.conclusion import Conclusion
from reporter.analysis.listing import ListedRun
from reporter.measure.tasks import METRICS
from reporter.render.limits import limits_of_rules
from reporter.render.views.parts.checks import DecisionWording
from reporter.render.views.parts.conclusion import verdict_sentences
from reporter.render.words import Words

_MOST_OTHER_TEST_SETS = 3


def words_for(history: History, words: Words) -> Words:
    """Words that keep the names of a history's runs apart, and round no value across their limits."""
    entries = [
        entry
        for each in (history, *history.elsewhere)
        for entry in (*each.entries, each.baseline, each.start)
    ]
    runs = [entry.run for entry in entries if entry]
    budgets = limits_of_rules(map(history.context.budget_of, runs))
    datasets = filter(None, (run.dataset for run in runs))
    words = words.about(history.latest.run)
    return words.with_limits_of(runs).with_limits(budgets).among(datasets, (run.name for run in runs))


def primary_text(history: History, words: Words) -> str:
    """The primary metric with the budget that it was read at, without which an error rate says nothing."""
    key, rule = history.primary, history.latest.rule
    if rule is None or not (rule.is_budget and METRICS[key].of_decisions):
        return words.short(key)
    budget = f"{rule.value:g}" if METRICS[rule.kind].unit == "number" else f"{rule.value * 100:.6g}%"
    return words(f"standing.at_{rule.kind}", metric=words.short(key), budget=budget, count=rule.value)


def latest_text(history: History, words: Words) -> str:
    latest, key = history.latest, history.primary
    value = words.value(key, latest.value(key), latest.run.sample_count)
    return words(
        "digest.latest",
        run=words.short_name(latest.run.name),
        metric=primary_text(history, words),
        value=value,
    )


def against_others(history: History, words: Words) -> Iterator[str]:
    previous, baseline = history.against_previous, history.against_baseline
    is_one = previous is not None and previous is baseline
    if previous:
        yield from verdict_sentences(previous, "both" if is_one else "previous", words)
    elif history.previous:
        yield words("standing.not_tested", run=words.short_name(history.previous.run.name))
    else:
        yield words(
            "reported.no_earlier_run" if history.latest.run.is_reported else "standing.no_earlier_run"
        )
    if history.latest.run.is_baseline:
        yield words("history.is_baseline", run=words.short_name(history.latest.run.name))
    elif baseline and not is_one:
        yield from verdict_sentences(baseline, "baseline", words)
    elif history.baseline and not (baseline or history.comparable_baseline):
        yield words("history.baseline_elsewhere", run=words.short_name(history.baseline.run.name))
    if start := history.against_start:
        is_news = start.has_regressed or start.verdict == "better"
        if is_news or (previous and previous.verdict == "better"):
            yield from verdict_sentences(start, "start", words)


def behind_best(history: History, words: Words) -> Iterator[str]:
    """The sentence that an earlier run is clearly ahead of the latest, where that holds it back."""
    if history.best and history.is_behind_best:
        best, latest = (words.short_name(each.run.name) for each in (history.best, history.latest))
        yield words("standing.also_ahead", best=best, others=latest)


def in_short(history: History, words: Words) -> str:
    """The verdicts on the latest run, as one paragraph."""
    parts = against_others, behind_best, on_other_test_sets
    return words.sentences(sentence for part in parts for sentence in part(history, words))


def on_other_test_sets(history: History, words: Words) -> Iterator[str]:
    """The verdicts on other test sets: in full where something is wrong, and otherwise as a count."""
    troubled = [other for other in history.elsewhere if other.is_troubled]
    for other in troubled[:_MOST_OTHER_TEST_SETS]:
        name, text = (
            other.latest.run.dataset,
            words.sentences(against_others(replace(other, baseline=other.comparable_baseline), words)),
        )
        yield words(
            "digest.on_test_set" if name else "digest.on_other_test_set",
            name=words.short_name(name or "", 60),
            text=text,
        )
    if len(troubled) > _MOST_OTHER_TEST_SETS:
        yield words("digest.troubled_elsewhere", count=len(troubled) - _MOST_OTHER_TEST_SETS)
    if calm := sum(not other.is_troubled and other.status != "untested" for other in history.elsewhere):
        yield words("digest.calm_elsewhere", count=calm)


def failing_elsewhere(history: History, words: Words) -> dict[CheckName, str]:
    """The checks that fail outside the deciding comparison, each with a sentence on the first reason."""
    failing: dict[CheckName, str] = {}
    for conclusion in history.all_conclusions[1:]:
        if conclusion.has_regressed and (harm := _failures(conclusion, words).get("no_harm")):
            failing.setdefault("no_harm", harm)
    for text in behind_best(history, words):
        failing.setdefault("no_harm", text)
    for other in history.elsewhere:
        name = words.short_name(other.latest.run.dataset or "", 60)
        key = "standing.of_test_set" if name else "standing.of_other_test_set"
        for conclusion in other.all_conclusions:
            for check, text in _failures(conclusion, words).items():
                failing.setdefault(check, words(key, name=name, text=text))
    is_baseline_met = any(each.against_baseline for each in (history, *history.elsewhere))
    if history.baseline and not (is_baseline_met or history.latest.run.is_baseline):
        run = words.short_name(history.baseline.run.name)
        key = "standing.not_tested" if history.comparable_baseline else "history.baseline_elsewhere"
        failing["like_for_like"] = words(key, run=run)
    return failing


def _failures(conclusion: Conclusion, words: Words) -> dict[CheckName, str]:
    """What speaks against a run, by check. Being worse overall counts as harm."""
    old, new = (words.short_name(run.name) for run in (conclusion.baseline, conclusion.candidate))
    wording = DecisionWording(conclusion.decision, words, old, new, conclusion.primary)
    failures: dict[CheckName, str] = {}
    for objection in wording.told(*CHECKS):
        check = "no_harm" if objection.code == "worse" else objection.blocker.check
        if check != "better":
            failures.setdefault(check, wording.sentence(objection))
    return failures


def about_best(history: History, words: Words, *, with_values: bool = True) -> Iterator[str]:
    def named(entry: ListedRun) -> str:
        value = words.value(history.primary, entry.value(history.primary), entry.run.sample_count)
        name = words.short_name(entry.run.name)
        return words("join.aside", text=name, aside=value) if with_values else name

    if history.best is None or len(history.peers) < 2:
        return
    best = named(history.best)
    if history.best.run.is_reported:
        yield words("reported.best", best=best)
        return
    rivals = {
        outcome: words("standing.and").join(
            named(rival.entry) for rival in history.rivals if rival.outcome == outcome
        )
        for outcome in ("tied", "unknown", "behind")
    }
    outcome = next((outcome for outcome, names in rivals.items() if names), "untested")
    yield words(f"standing.best_{outcome}", best=best, others=rivals.get(outcome, ""))
    if rivals["behind"] and outcome != "behind":
        yield words(
            "standing.also_ahead", best=words.short_name(history.best.run.name), others=rivals["behind"]
        )
