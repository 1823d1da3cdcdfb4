"""--threshold-from: deciding a run by the threshold that another run arrived at."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from reporter.analysis.judgement.tuning import was_tuned_on
from reporter.errors import InputError
from reporter.measure.tasks import decide, task_of
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.model.samples import Samples
from reporter.options import RecordOptions


@dataclass(frozen=True)
class TunedThreshold:
    """The threshold that `run` arrived at. `criteria` are the fields with which another run decides alike."""

    run: Run
    samples: Samples
    criteria: dict[str, Any]

    @classmethod
    def of(cls, run: Run, samples: Samples) -> TunedThreshold:
        criteria = task_of(run).thresholds_to_pass_on(decide(run, samples))
        if not criteria:
            raise InputError(
                f"--threshold-from: {run.path} has no threshold to give. "
                "Give it a --threshold that it can meet."
            )
        return cls(run, samples, criteria)

    def completed(self, options: RecordOptions) -> RecordOptions:
        """The options with the origin's kind of run, unless they name one."""
        origin = self.run.criteria
        if options.multi_label or options.positive is not None:
            return options
        return replace(options, positive=origin.positive, multi_label=origin.multi_label)


def with_tuning_checked(run: Run, samples: Samples, tuned: TunedThreshold) -> Run:
    origin = tuned.run
    if origin.criteria.multi_label != run.criteria.multi_label:
        having = origin if origin.criteria.multi_label else run
        raise InputError(
            f"--threshold-from: only {having.name} is a multi-label run. Both must be, or neither."
        )
    if origin.criteria.lower_is_positive != run.criteria.lower_is_positive:
        having = origin if origin.criteria.lower_is_positive else run
        raise InputError(
            f"--threshold-from: only {having.name} has --lower-is-positive, so the threshold would mean "
            "the opposite here. Give both runs the same setting."
        )
    if origin.criteria.logits != run.criteria.logits:
        having = origin if origin.criteria.logits else run
        raise InputError(
            f"--threshold-from: only {having.name} has --logits, so the threshold would be on another "
            "scale here. Give both runs the same kind of score, and the same setting."
        )
    if run.criteria.positive not in (None, origin.criteria.positive):
        raise InputError(
            f"--threshold-from: the positive class is {origin.criteria.positive!r} in {origin.path} and "
            f"{run.criteria.positive!r} here. Give both runs the same --positive."
        )
    if not was_tuned_on((origin, tuned.samples), (run, samples)):
        return run
    notices = (*run.source.notices, Notice("threshold_from_same_samples", {"run": origin.path}))
    return replace(run, source=replace(run.source, notices=notices))
