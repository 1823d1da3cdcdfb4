"""What follows when a reader finds an ambiguity.

With one interpretation, it is taken. With several, each is read and measured: if their headline figures
agree the first is taken, and otherwise the data is refused, with the options that ask for each.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import permutations

from reporter.errors import InputError
from reporter.measure.tasks import decide, task_of
from reporter.model.criteria import USUAL_REFRACTORY, Criteria
from reporter.model.estimate import Estimate
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.options import RecordOptions
from reporter.readers.ambiguity import Ambiguity, AmbiguityError, Interpretation, options_in_words
from reporter.readers.columns.assemble import Reading

Read = Callable[[RecordOptions], Reading]
_Figures = dict[str, Estimate]

# A refusal quotes the first two that a reading has.
_HEADLINE = {
    "accuracy": "accuracy",
    "f1": "F1",
    "macro_f1": "macro F1",
    "micro_f1": "micro F1",
    "precision": "precision",
    "recall": "recall",
    "far": "FAR",
    "auc": "AUC",
    "macro_auc": "macro AUC",
}
# Judging a run finds these again, so its source need not keep them.
_FOUND_WHEN_JUDGED = (
    "long_negatives",
    "low_auc",
    "threshold_outside",
    "unanswered_as_negative",
    "weights_unused",
)


def settle(read: Read, options: RecordOptions) -> Reading:
    """The reading that is left when every ambiguity has been settled. Its `taken` has the options added."""
    reading = _settled(read, options)
    return saying_as_is(reading.without_notices(*_FOUND_WHEN_JUDGED), options.as_is)


def saying_as_is(reading: Reading, codes: Sequence[str]) -> Reading:
    """The reading with the notice by which a run's reports name the doubts that were overruled."""
    said = [Notice("taken_as_is", {"codes": ", ".join(codes)})] if codes else []
    return reading.without_notices("taken_as_is").with_notices(*said)


def _settled(read: Read, options: RecordOptions) -> Reading:
    try:
        return read(options)
    except AmbiguityError as error:
        ambiguity = error.ambiguity
    first, *others = ambiguity.interpretations
    if not others and _is_measurable(ambiguity, first, options):
        return _read_as(read, options, ambiguity, first)
    tried = [each for each in ambiguity.interpretations if _is_measurable(ambiguity, each, options)]
    readings, measured, errors = [], {}, []
    for each in tried:
        try:
            readings.append(_read_as(read, options, ambiguity, each))
            measured[each.condition] = _headline(readings[-1], options)
        except InputError as error:
            errors.append(error)
    if len(errors) == len(ambiguity.interpretations):
        raise errors[0]
    if len(measured) == len(ambiguity.interpretations) and _agree(list(measured.values())):
        other = options_in_words(ambiguity.changes_for(others[0], options))
        return readings[0].with_notices(Notice("readings_agree", {"code": ambiguity.code, "other": other}))
    quoted = [
        replace(each, figures=_quoted(measured.get(each.condition))) for each in ambiguity.interpretations
    ]
    raise AmbiguityError(replace(ambiguity, interpretations=tuple(quoted)), options)


def _is_measurable(ambiguity: Ambiguity, interpretation: Interpretation, options: RecordOptions) -> bool:
    """Whether options that have not been tried yet make it one run."""
    changed = replace(options, **ambiguity.changes_for(interpretation, options))
    is_new = any(
        getattr(changed, name) != getattr(options, name) for name in {*interpretation.changes, "as_is"}
    )
    return interpretation.remedy is None and is_new and len(changed.split_by) == len(changed.part)


def _read_as(read: Read, options: RecordOptions, ambiguity: Ambiguity, chosen: Interpretation) -> Reading:
    reading = _settled(read, replace(options, **ambiguity.changes_for(chosen, options)))
    said = [] if chosen.notice is None else [chosen.notice]
    return replace(
        reading.without_notices(ambiguity.code).with_notices(*said), taken={**chosen.changes, **reading.taken}
    )


def _headline(reading: Reading, asked: RecordOptions) -> _Figures:
    """The headline figures, without groups, whose wider intervals would let more readings pass for one."""
    options, samples, now = replace(asked, **reading.taken), reading.samples, datetime.now(UTC)
    criteria = Criteria(
        positive=reading.positive,
        multi_label=samples.labels.ndim == 2,
        refractory=None if samples.frames is None else options.refractory or USUAL_REFRACTORY,
        lower_is_positive=options.lower_is_positive,
        logits=options.logits,
        threshold=options.threshold,
        negative_hours=options.negative_hours,
        unanswered_is_wrong=options.unanswered_is_wrong,
        weight=options.weight,
        no_group=True,
    )
    run = Run("", reading.source.name, now, now, criteria, reading.source, len(samples), "", "")
    metrics, evidence = task_of(run).metrics, decide(run, samples)
    estimates = {key: metrics[key].estimate(evidence) for key in _HEADLINE if key in metrics}
    return {key: estimate for key, estimate in estimates.items() if estimate.value is not None}


def _agree(readings: Sequence[_Figures]) -> bool:
    """Whether all have the same figures, each within the interval that every other reading gives it."""
    return all(
        one.keys() == other.keys() and all(_lies_within(one[key], other[key]) for key in one)
        for one, other in permutations(readings, 2)
    )


def _lies_within(one: Estimate, other: Estimate) -> bool:
    if one.value is None or other.low is None or other.high is None:
        return one.value == other.value
    return other.low <= one.value <= other.high


def _quoted(figures: _Figures | None) -> str | None:
    shown = list((figures or {}).items())[:2]
    return ", ".join(f"{_HEADLINE[key]} {estimate.value:.1%}" for key, estimate in shown) or None
