"""The figures that are given with a run, and a run that has nothing else."""

import hashlib
import json
from datetime import UTC, datetime

from reporter.errors import InputError
from reporter.measure.tasks import METRICS
from reporter.model.criteria import Criteria
from reporter.model.labels import folded, metric_key
from reporter.model.run import Run, Source
from reporter.options import RecordOptions


def beside_samples(values: dict[str, float] | None) -> dict[str, float]:
    """The figures given with samples, of which none may pass for a metric that the samples give."""
    for name in values or ():
        if metric_key(name) in METRICS:
            raise InputError(
                f"--value {name}: that is the name of a metric that is measured from the samples. "
                f"Give it another, such as reported_{metric_key(name)}."
            )
    return values or {}


def reported_run(options: RecordOptions, evaluated_at: datetime | None) -> Run:
    """A run that has only figures. One that is named like one of our metrics is taken to be that metric."""
    if not options.values:
        raise InputError("There is nothing to record. Give a FILE, or figures with --value NAME=NUMBER.")
    values = {
        metric_key(name) if metric_key(name) in METRICS else name: number
        for name, number in options.values.items()
    }
    for key, number in values.items():
        if not METRICS[key].can_be(number):
            low, high = METRICS[key].bounds
            is_percentage = METRICS[key].unit == "rate" and 1 < number <= 100
            advice = f" For a percentage, write {number:g}%." if is_percentage else ""
            raise InputError(f"--value {key}={number:g}: {key} lies between {low:g} and {high:g}.{advice}")
    params, now = options.params or {}, datetime.now(UTC)
    # Archives hold the hash of this, so its shape is fixed.
    identifying = [
        sorted(values.items()),
        sorted((key, str(value)) for key, value in params.items()),
        options.dataset,
        evaluated_at and evaluated_at.isoformat(),
    ]
    return Run(
        experiment=options.experiment,
        name=options.name or "figures",
        evaluated_at=evaluated_at or now,
        recorded_at=now,
        criteria=Criteria(),
        source=Source("", "figures"),
        sample_count=0,
        # All that is known of its test set is what that is called.
        test_set=_hash(folded(options.dataset or ""))[:12],
        identity=_hash(identifying),
        dataset=options.dataset,
        params=params,
        tags=options.tags,
        note=options.note,
        values=values,
    )


def _hash(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()
