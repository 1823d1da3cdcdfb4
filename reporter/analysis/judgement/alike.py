"""Setting two runs on one footing, so that only the models differ."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reporter.analysis.comparison.compare import Comparison
from reporter.analysis.comparison.sides import Recorded
from reporter.analysis.judgement.context import SampleReader
from reporter.measure.tasks import task_of
from reporter.model.amendment import REPLACED
from reporter.model.criteria import Criteria, Reconciled, criteria_reconciled
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.model.samples import Samples

# These name columns, which the other run may lack. A comparison shares what they give instead.
_OF_SAMPLING = ("groups", "group_pattern", "no_group", "weight")
# An amendment that changed more labels than this replaced a wrong column, and settled no disputes.
_MOST_CORRECTED = 0.25


def definitions_of(run: Run) -> dict[str, object]:
    """The criteria that define its metrics, such as minDCF's prior."""
    names = (name for name in criteria_reconciled(Reconciled.EACH) if name not in _OF_SAMPLING)
    return {name: getattr(run.criteria, name) for name in names}


def with_shared_criteria(runs: Sequence[Run]) -> list[Run]:
    """What any of them asks for holds for all, and so does a definition that the others leave unset.

    A comparison joins their slices itself.
    """
    switches = (name for name in criteria_reconciled(Reconciled.EITHER) if getattr(Criteria, name) is False)
    asked = {name: True for name in switches if any(getattr(run.criteria, name) for run in runs)}
    # Runs of different kinds are refused later, and must keep their kind until then.
    stated = stated_definitions(runs) if len(set(map(task_of, runs))) == 1 else {}
    unset = ({name: stated[name] for name in stated if not getattr(run.criteria, name)} for run in runs)
    return [_with_criteria(run, asked | lent) for run, lent in zip(runs, unset, strict=True)]


def stated_definitions(runs: Sequence[Run]) -> dict[str, object]:
    """Of those that a run may leave unset, the last value that any of these runs gives."""
    optional = [name for name in definitions_of(runs[-1]) if not getattr(Criteria, name)]
    return {name: value for run in runs for name in optional if (value := getattr(run.criteria, name))}


def defined_like(recorded: Recorded, model: Recorded) -> tuple[Recorded, list[Notice]]:
    """The run under the other's definitions of the metrics."""
    run, samples = recorded
    converted, notices = task_of(run).converted_criteria(recorded, model)
    return (_with_criteria(run, definitions_of(model[0]) | converted), samples), notices


def on_one_footing(baseline: Recorded, candidate: Recorded) -> tuple[Recorded, Recorded, list[Notice]]:
    """Both runs under the candidate's definitions: the footing that a report shows."""
    old, new = with_shared_criteria((baseline[0], candidate[0]))
    candidate = new, candidate[1]
    baseline, notices = defined_like((old, baseline[1]), candidate)
    return baseline, candidate, notices


def unreconciled(baseline: Run, candidate: Run) -> list[str]:
    """The criteria in which two runs differ, and for which nothing says how to judge both alike."""
    names = criteria_reconciled(Reconciled.NEVER)
    return [name for name in names if getattr(baseline.criteria, name) != getattr(candidate.criteria, name)]


def other_footings(
    baseline: Recorded, candidate: Recorded, shown: Comparison
) -> Iterator[tuple[Run, Recorded, Recorded]]:
    """Each run whose own weights, groups or definitions were not those `shown`, and both runs under them."""
    old, new = with_shared_criteria((baseline[0], candidate[0]))
    baseline, candidate = (old, baseline[1]), (new, candidate[1])
    said = {notice.code for notice in shown.notices}
    # Groups only make a test more cautious, so a run that has none asks for nothing more.
    regrouped = "groups_differ" in said and _has_groups(baseline) and _has_groups(candidate)
    reweighted = "weights_differ" in said
    has_weights = new.criteria.weight is not None
    if regrouped or (reweighted and has_weights) or definitions_of(old) != definitions_of(new):
        (run, samples), _ = defined_like(candidate, baseline)
        ungrouped = {"groups": (), "group_pattern": None, "no_group": True} if regrouped else {}
        unweighted = {"weight": None} if reweighted else {}
        yield old, baseline, (_with_criteria(run, ungrouped | unweighted), samples)
    if reweighted and not has_weights:
        (run, samples), _ = defined_like(baseline, candidate)
        yield new, (_with_criteria(run, {"weight": None}), samples), candidate


def _has_groups(recorded: Recorded) -> bool:
    from reporter.measure.sampling_columns import groups_of, has_columns

    return has_columns(*recorded, recorded[0].criteria.groups) and groups_of(*recorded) is not None


def _with_criteria(run: Run, values: Mapping[str, Any]) -> Run:
    return replace(run, criteria=replace(run.criteria, **values))


def under_earlier_labels(
    baseline: Recorded, candidate: Recorded, reader: SampleReader
) -> tuple[Recorded, Recorded] | None:
    """Both runs as they stood before labels were corrected or samples left out. None if none were."""
    both = baseline, candidate
    earlier = [_before_corrections(run, reader) for run, _ in both]
    known = next((samples for samples in earlier if samples is not None), None)
    if known is None:
        return None
    old, new = (
        (run, before if before is not None and _reads_alike(before, now) else _relabelled(now, known))
        for (run, now), before in zip(both, earlier, strict=True)
    )
    return old, new


def _before_corrections(run: Run, reader: SampleReader) -> Samples | None:
    first = None
    for place, amendment in reversed(list(enumerate(run.amendments))):
        changed = sum(each.samples or 0 for each in amendment.changed if each.what in ("labels", "left_out"))
        if changed > _MOST_CORRECTED * run.sample_count or any(
            map(amendment.alters, ("class_names", REPLACED))
        ):
            break
        if changed and not (amendment.alters("predictions") or amendment.alters("fold_labels")):
            first = place
    return None if first is None else reader.earlier_samples(run, first)


def _reads_alike(before: Samples, now: Samples) -> bool:
    """Whether the run's criteria of today apply to its earlier samples."""
    parts = ("predictions", "scores", "probabilities", "durations", "frames")
    has_same_parts = all((getattr(before, part) is None) == (getattr(now, part) is None) for part in parts)
    return has_same_parts and before.classes == now.classes and before.columns.keys() >= now.columns.keys()


def _relabelled(samples: Samples, source: Samples) -> Samples:
    """With the labels of `source`, for the samples and classes that both have."""
    from reporter.measure.text_columns import places_in

    if samples.ids is not None and source.ids is not None:
        places = places_in(samples.ids, source.ids)
    else:
        places = np.arange(len(samples)) if len(samples) == len(source) else np.full(len(samples), -1)
    code_of = {name: code for code, name in enumerate(samples.classes)}
    codes = np.array([code_of.get(name, -1) for name in source.classes], np.int32)
    rows, labels = np.flatnonzero(places >= 0), samples.labels.copy()
    given = source.labels[places[rows]]
    if labels.ndim == given.ndim == 2:
        labels[np.ix_(rows, codes[codes >= 0])] = given[:, codes >= 0]
    elif labels.ndim == given.ndim:
        labels[rows] = np.where(codes[given] >= 0, codes[given], labels[rows])
    return replace(samples, labels=labels)
