"""Samples that read without a fault, and yet are unlikely to mean what they say."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from difflib import SequenceMatcher

import numpy as np

from reporter.errors import InputError, quoted_list
from reporter.measure.detection import hours_of_negatives
from reporter.measure.sampling_columns import unused_weights
from reporter.measure.tasks.binary import LONG_SECONDS, negative_seconds
from reporter.model.notice import Notice
from reporter.model.samples import Flags, Floats, Samples
from reporter.options import RecordOptions
from reporter.readers import limits
from reporter.readers.ambiguity import Interpretation, ask, take
from reporter.readers.cells import to_text
from reporter.readers.columns.labels import fold, spell
from reporter.readers.columns.positive import recognised_positive
from reporter.readers.columns.roles import Roles, role_of
from reporter.readers.numbers import to_numbers
from reporter.readers.table import RawTable

_Used = Mapping[str, tuple[str, ...]]

_NOT_SECONDS = re.compile(r"(?i)(^|[\W_])(ms|msecs?|millis\w*|frames|samples|mins?|minutes|hours)\W*$|毫秒")
_LONGEST_USUAL_POSITIVE_SECONDS = 300
_ALIKE = 0.75
_RARE = 0.1
_ENOUGH_ROWS = 10


def ask_about_counts(table: RawTable, roles: Roles, options: RecordOptions) -> Iterator[Notice]:
    """Asks about a table with a row and a column for each class.

    A row and a column for each class is what `crosstab` writes, and would read as a perfect model.
    """
    if roles.ids or roles.prediction or roles.scores or not 2 <= len(table) <= limits.CLASSES.most:
        return
    labels = [spell(label) for label in to_text(table.columns[roles.label]).to_pylist()]
    names = set(labels)
    shared = [column for column in roles.spare if spell(column) in names]
    if len(names) < len(labels) or len(shared) < 2:
        return
    cells = np.nan_to_num([to_numbers(table.columns[column], table.decimal_comma) for column in shared])
    if cells.min() >= 0 and cells.max() > 1 and (cells == np.floor(cells)).all():
        raise InputError(
            f"{table.name} has a row and a column for each class, so it looks like a table of counts. "
            "Add --format confusion. If each row is one sample, give the file a column of ids."
        )
    if len(labels) > 2 and not roles.spare_are_probabilities:
        yield ask(
            options,
            Notice("one_sample_per_class"),
            f"{table.name} has a row and a column for each class.",
            Interpretation(
                "it is a confusion table of rates", remedy="record its counts, with --format confusion"
            ),
            Interpretation("each row is one sample"),
        )


def ask_about_samples(
    file: str, samples: Samples, positive: str | None, used: _Used, options: RecordOptions
) -> Iterator[Notice]:
    """The questions that every kind of run is asked."""
    yield from _about_threshold(file, samples, options)
    if positive is not None:
        yield from _about_positive(file, samples, positive, options)
        yield from _about_hours(file, samples, positive, used, options)
    yield from _about_weights(file, samples, options)


def _model_scores(samples: Samples) -> Floats | None:
    return samples.probabilities if samples.scores is None else samples.scores


def ask_about_logits(file: str, samples: Samples, used: _Used, options: RecordOptions) -> Iterator[Notice]:
    """Asks whether the scores are logits.

    It comes before any other question about the scores, as it decides where even odds are.
    """
    values = _model_scores(samples)
    if values is None:
        return
    columns = used.get("score") or used.get("frames") or used["probabilities"]
    details: dict[str, str | int | float] = {"column": columns[0]}
    if options.logits:
        if values.size >= _ENOUGH_ROWS and values.min() >= 0 and values.max() <= 1:
            yield ask(
                options,
                Notice("logits_doubtful", details),
                f"{file}: --logits was given, but every value of {columns[0]!r} lies between 0 and 1.",
                Interpretation(
                    "they are probabilities", {"logits": False}, Notice("probabilities_found", details)
                ),
                Interpretation("they are logits"),
            )
        return
    # A threshold is in the units of the scores as they stand.
    has_threshold = options.threshold_from or (options.threshold and not options.threshold.is_fitted)
    if samples.scores is not None or samples.labels.ndim == 2 or len(samples.classes) <= 2 or has_threshold:
        return
    doubt, found = Notice("logits_undeclared", details), Notice("logits_found", details)
    if "logit" in columns[0].lower():
        if values.min() < 0 or values.max() > 1:
            yield take(options, doubt, {"logits": True}, found)
    elif len(columns) == 1 and values.min() < 0 and values.max() > 1:
        both = [
            Interpretation("they are other scores, such as margins"),
            Interpretation("they are logits", {"logits": True}, found),
        ]
        # Hugging Face's Trainer calls its lists of logits predictions.
        likeliest_first = reversed(both) if role_of(columns[0]) == "prediction" else both
        yield ask(
            options, doubt, f"{file}: the lists in {columns[0]!r} are no probabilities.", *likeliest_first
        )


def _about_threshold(file: str, samples: Samples, options: RecordOptions) -> Iterator[Notice]:
    """Asks about a threshold that seems to be in other units than the scores."""
    rule, values = options.threshold, _model_scores(samples)
    if rule is None or rule.is_fitted or values is None or not values.size:
        return
    low, high, given = float(values.min()), float(values.max()), rule.value
    are_shares = low >= 0 and high <= 1
    if samples.scores is None and samples.labels.ndim == 1 and (options.logits or not are_shares):
        return  # it applies to log-odds, which these are not
    has_both_sides = samples.labels.ndim == 2 or samples.labels.min() < samples.labels.max()
    is_outside = not low <= given <= high and (not 0 <= given <= 1 if are_shares else has_both_sides)
    are_percentages = low >= 0 and 50 < high <= 100 and 0 < given < 1 and np.mean(values > given) > 0.9
    if not (is_outside or (are_percentages and not options.lower_is_positive)):
        return
    scaled = replace(rule, value=round(given / 100 if are_shares else given * 100, 12))
    other = Interpretation("it is in other units", remedy="give it in those of the scores")
    if (are_shares and 1 < given <= 100) or are_percentages:
        other = Interpretation("one is a percentage and the other a share", {"threshold": scaled})
    yield ask(
        options,
        Notice("threshold_outside", {"threshold": given}),
        f"{file}: the threshold is {rule}, and the scores run from {low:.4g} to {high:.4g}.",
        other,
        Interpretation("it is meant as it is"),
    )


def _about_positive(file: str, samples: Samples, positive: str, options: RecordOptions) -> Iterator[Notice]:
    """Asks whether the positive class is the one that was meant.

    Every other class is negative, so a slip of the pen turns a positive into one.
    """
    counts = dict(
        zip(samples.classes, np.bincount(samples.labels, minlength=len(samples.classes)), strict=True)
    )
    present = [name for name, count in counts.items() if count]
    if (
        len(present) == 1
        and present != [positive]
        and _seems_positive(samples, present[0], positive, options)
    ):
        yield ask(
            options,
            Notice("positive_unlikely", {"positive": positive, "name": present[0]}),
            f"{file}: no sample is {positive!r}. All are {present[0]!r}, and most have a high score.",
            Interpretation(f"{present[0]!r} is the positive class", {"positive": present[0]}),
            Interpretation("they are all negatives"),
        )
    if len(samples.classes) < 3 or any(map(str.isdigit, positive)):
        return
    slips = [
        name
        for name in present
        if counts[name] <= _RARE * counts[positive]
        and _ALIKE <= SequenceMatcher(None, fold(name), fold(positive)).ratio() < 1
    ]
    if slips:
        count = int(sum(counts[name] for name in slips))
        yield ask(
            options,
            Notice("positive_misspelled", {"name": slips[0], "count": count, "positive": positive}),
            f"{file}: the rare label {slips[0]!r} is close to {positive!r}.",
            Interpretation("that is another class"),
            Interpretation(
                "it is a slip, correct it in the file, or leave those rows out",
                {"ignore_label": (*options.ignore_label, *slips)},
            ),
        )


def _seems_positive(samples: Samples, only_class: str, positive: str, options: RecordOptions) -> bool:
    scores = samples.scores
    if scores is None or samples.predictions is not None or recognised_positive([only_class]) == positive:
        return False
    are_shares = (
        not (options.lower_is_positive or options.threshold or options.threshold_from)
        and scores.min() >= 0
        and scores.max() <= 1
    )
    return bool(are_shares and len(scores) >= _ENOUGH_ROWS and np.mean(scores >= 0.5) > 0.7)


def _about_hours(
    file: str, samples: Samples, positive: str, used: _Used, options: RecordOptions
) -> Iterator[Notice]:
    """Sets aside lengths that give no true rate an hour. The other figures stand."""
    if samples.durations is None and options.negative_hours is None:
        return
    truth, column = samples.labels == samples.classes.index(positive), used.get("duration", ("",))[0]
    hours = options.negative_hours or hours_of_negatives(truth, samples.durations)
    seconds = negative_seconds(truth, samples.durations, hours) or 0.0
    if samples.durations is not None and (
        _NOT_SECONDS.search(column) or _are_too_long(samples, truth, options)
    ):
        details: dict[str, str | int | float] = {
            "column": column,
            "median": float(np.median(samples.durations)),
        }
        doubt, said = Notice("duration_unit", details), Notice("hours_set_aside", details)
        problem = f"{file}: column {column!r} does not seem to hold seconds."
        other = Interpretation("it has another unit", remedy="convert it, or give --negative-hours instead")
        standing = Interpretation("it holds seconds")
    elif samples.frames is None and seconds > LONG_SECONDS:
        details = {"minutes": round(seconds / 60, 1)}
        doubt, said = Notice("long_negatives", details), Notice("negatives_too_long", details)
        problem = f"{file}: a negative row lasts about {seconds / 60:.1f} minutes, and can fire only once."
        other = Interpretation(
            "the detector can fire again", remedy="record a score for each frame, with --frames"
        )
        standing = Interpretation("it decides once for each row")
    else:
        return
    if options.threshold is not None and options.threshold.kind == "fa_per_hour":
        yield ask(options, doubt, f"{problem} A budget an hour needs the true rate.", other, standing)
    else:
        yield take(options, doubt, {"without_hours": True, "negative_hours": None}, said)


def _are_too_long(samples: Samples, truth: Flags, options: RecordOptions) -> bool:
    """Whether the positives last too long for their durations to be seconds."""
    if samples.durations is None or options.format == "wekws" or not truth.any():
        return False
    seconds = samples.durations[truth]
    has_as_many_frames = samples.frames is not None and samples.frames.lengths[truth].sum() >= seconds.sum()
    return not has_as_many_frames and bool(np.median(seconds) > _LONGEST_USUAL_POSITIVE_SECONDS)


def _about_weights(file: str, samples: Samples, options: RecordOptions) -> Iterator[Notice]:
    certain, possible = unused_weights(samples, (*options.slices, *options.groups))
    if options.weight is not None or not (columns := certain or possible):
        return
    weighted = [
        Interpretation(
            f"{name!r} says how much each sample counts",
            {"weight": name},
            Notice("weights_found", {"column": name}),
        )
        for name in columns
    ]
    unweighted = [] if certain else [Interpretation("it is a measurement, such as kilograms")]
    doubt = Notice("weights_unused", {"column": columns[0]})
    yield ask(
        options, doubt, f"{file}: {quoted_list(columns)} may hold sample weights.", *unweighted, *weighted
    )
