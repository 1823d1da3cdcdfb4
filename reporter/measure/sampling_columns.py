"""A run's groups and weights, from the kept columns that its options name or that are plainly such."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.errors import InputError
from reporter.measure.disclosure import for_reports, how_shown
from reporter.measure.group_patterns import matched
from reporter.measure.repeats import codes_with_empty_apart, repeated_samples
from reporter.measure.sampling import Groups, Sampling, kish_size, sums
from reporter.measure.slices import column_names, resolve_columns
from reporter.measure.text_columns import as_numbers, column_of, encode_together
from reporter.model.doubts import is_harmless
from reporter.model.labels import name_key
from reporter.model.notice import Notice
from reporter.model.run import Run
from reporter.model.samples import Flags, Floats, Samples
from reporter.stats.jackknife import FEWEST_DRAWS

_VOXCELEB_PATH = r"(^|/)id[0-9]{5}[/-]"
_VOXCELEB_SPEAKER = r"(?<![^/])id[0-9]{5}(?=[/-])"
# What a column of each name holds, once an ending such as _id is taken off. The catalogues word each kind.
_GROUP_KINDS = {
    "speaker": "speaker spk spkr talker 说话人 发音人",
    "person": "person subject participant user client customer author writer "
    "signer student driver 被试 受试者 用户",
    "patient": "patient 患者 病人",
    "video": "video 视频",
    "group": "group cluster session conversation dialogue dialog recording document doc "
    "thread slide study household 会话 对话",
}
_KIND_OF = {name: kind for kind, names in _GROUP_KINDS.items() for name in names.split()}
# A trial has a group on each side, as in speaker1 and speaker2, or enrol_speaker and test_speaker.
_GROUP_NAME = re.compile(
    rf"(?P<before>enroll?(?:ment)?|test|probe|ref|claimed)?(?P<kind>{'|'.join(_KIND_OF)})"
    r"(?:uu?id|id|idx|no|num|number|name|code|key|hash|编号)?(?P<after>[12ab])?(?:id)?"
)
_TRIAL_SIDES = (("enrol", "test"), ("enroll", "test"), ("claimed", "real"))
_FLAG_OR_FRACTION = r"(?i)^(true|false|yes|no|-?\d*\.\d*[1-9]\d*(e-?\d+)?)$"
_WEIGHT = re.compile(
    r"(sample|sampling|case|instance|example|row|obs|event|importance|survey|design|frequency|freq|ipw?|eval|p)"
    r"(weights?|wt|wgt)|ipt?w|inverse(probability|propensity)weights?|(样本|抽样|采样)权重"
)
_POSSIBLE_WEIGHT = re.compile(r"weights?|wt|wgt|w|权重")
_FEWEST_ROWS_FOR_ADVICE = 20
_LEAST_EFFECTIVE_SHARE = 0.1


def sampling_of(run: Run, samples: Samples) -> Sampling:
    return replace(weights_of(run, samples), groups=groups_of(run, samples))


def has_columns(run: Run, samples: Samples, names: tuple[str, ...]) -> bool:
    known = {name_key(name) for name in _columns(run, samples)}
    return all(name_key(name) in known for name in names)


def groups_of(run: Run, samples: Samples) -> Groups | None:
    criteria = run.criteria
    if criteria.groups:
        known = _columns(run, samples)
        columns = resolve_columns(criteria.groups, known, run.name, "--group")
        return _groups(run, samples, columns, criteria.group_pattern, group_kind(columns[0]) or "group")
    if criteria.group_pattern is not None and not criteria.no_group:
        raise InputError("--group-pattern needs --group COLUMN, to say where to look for it.")
    return None if criteria.no_group else _found_groups(run, samples)


def _found_groups(run: Run, samples: Samples) -> Groups | None:
    """The two sides of trials; else the widest source that a column names; else a sample's repeats."""
    paths = tuple(name for name, column in samples.columns.items() if _is_voxceleb(column))
    if len(paths) == 2:
        return _groups(run, samples, paths, _VOXCELEB_SPEAKER, "speaker")
    if sides := _trial_sides(samples):
        trials = _groups(run, samples, sides, None, group_kind(sides[0]) or "group")
        if min(len(np.unique(side)) for side in trials.codes) >= FEWEST_DRAWS and trials.count < 2 * len(
            samples
        ):
            return trials
    if sources := [
        each for each in _named_sources(run, samples) if FEWEST_DRAWS <= each.count < len(samples)
    ]:
        return min(
            sources, key=lambda each: (kish_size(sums(each.codes[0], None)) < FEWEST_DRAWS, each.count)
        )
    said = run.source.columns.get("prediction", ())
    columns = {name: column for name, column in samples.columns.items() if name not in said}
    repeats = repeated_samples(columns, samples.labels)
    return None if repeats is None else _by_value(samples, repeats.column, "group")


def _trial_sides(samples: Samples) -> tuple[str, ...]:
    by_key = {name_key(name): name for name in samples.columns}
    marked = [
        name
        for key, name in by_key.items()
        if (parts := _GROUP_NAME.fullmatch(key)) and (parts["before"] or parts["after"])
    ]
    pairs = [tuple(by_key[key] for key in pair) for pair in _TRIAL_SIDES if by_key.keys() >= set(pair)]
    sides = tuple(marked) if len(marked) == 2 else next(iter(pairs), ())
    has_gaps = any(
        pc.any(pc.equal(samples.columns[name].cast(pa.large_string()), "")).as_py() for name in sides
    )
    return () if has_gaps else sides


def _named_sources(run: Run, samples: Samples) -> Iterator[Groups]:
    """The groups for each column that is named like a speaker, a patient or another source of samples."""
    for name, column in samples.columns.items():
        # These names have other meanings too, and a slice is asked for as a condition.
        is_condition = name in run.criteria.slices and name_key(name) in (
            "group",
            "cluster",
            "subject",
            "client",
        )
        if (kind := group_kind(name)) and not is_condition:
            is_measurement = pc.match_substring_regex(column[:20].cast(pa.large_string()), _FLAG_OR_FRACTION)
            if 2 * pc.sum(is_measurement).as_py() <= len(is_measurement):
                yield _by_value(samples, name, kind)


def _by_value(samples: Samples, column: str, kind: str) -> Groups:
    """A group for each value of a column.

    A row whose cell is empty is a group of its own, so that not every group is then of that `kind`.
    """
    names, codes = codes_with_empty_apart(samples.columns[column])
    return Groups((codes,), names, (column,), kind if names[-1] else "group", how_shown(samples, column))


def _columns(run: Run, samples: Samples) -> list[str]:
    return list(dict.fromkeys((*column_names(run, samples), *run.source.columns.get("id", ()))))


def _is_voxceleb(column: pa.ChunkedArray) -> bool:
    return all(
        pc.all(pc.match_substring_regex(part.cast(pa.large_string()), _VOXCELEB_PATH)).as_py()
        for part in (column[:1], column)
    )


def group_kind(column: str) -> str | None:
    """What a column of this name would hold, such as speakers."""
    parts = _GROUP_NAME.fullmatch(name_key(column))
    return None if parts is None else _KIND_OF[parts["kind"]]


def _groups(run: Run, samples: Samples, columns: tuple[str, ...], pattern: str | None, kind: str) -> Groups:
    ids = run.source.columns.get("id")
    cells = [samples.ids if (name,) == ids else column_of(samples, name) for name in columns]
    names, codes = encode_together(cells if pattern is None else [matched(each, pattern) for each in cells])
    # In order, so that no result depends on the order of the rows.
    ordered = names.sort()
    codes = pc.index_in(names, ordered).to_numpy()[codes].reshape(len(columns), -1)
    if ordered[0].as_py() == "":
        fault = "is empty" if pattern is None else f"has no match for --group-pattern {pattern}"
        _refuse(run, f"--group {' or '.join(columns)} {fault}", np.asarray((codes == 0).any(axis=0)))
    shown = max(how_shown(for_reports(run, samples), name) for name in columns)
    return Groups(tuple(codes), ordered.to_pylist(), columns, kind, shown)


def weights_of(run: Run, samples: Samples) -> Sampling:
    if run.criteria.weight is None:
        return Sampling()
    (column,) = resolve_columns([run.criteria.weight], list(samples.columns), run.name, "--weight")
    weights = _numbers(samples.columns[column])
    if weights is None:
        raise InputError(
            f"--weight {column}: in {run.name}, the column holds text that is not a number.",
            option="--weight",
        )
    _refuse(
        run, f"--weight {column} is missing, negative or infinite", ~(np.isfinite(weights) & (weights >= 0))
    )
    heaviest = weights.max()
    if heaviest == 0:
        raise InputError(f"--weight {column}: in {run.name}, every weight is 0.", option="--weight")
    # Only their proportions matter, and products of sums must stay within a float's range.
    weights = np.where(weights < 1e-30 * heaviest, 0, weights)
    return Sampling(
        weights if 1e-15 < heaviest < 1e15 else weights / heaviest, weight_column=column
    ).without_equal_weights()


def _numbers(column: pa.ChunkedArray) -> Floats | None:
    return as_numbers(column.cast(pa.large_string()))


def _refuse(run: Run, fault: str, rows: Flags) -> None:
    if rows.any():
        raise InputError(
            f"In {run.name}, {fault} for {np.count_nonzero(rows):,} of the samples, first in row "
            f"{rows.argmax() + 1:,}. Correct the file, or record it with this option and --skip-invalid."
        )


def sampling_cautions(run: Run, samples: Samples, sampling: Sampling) -> Iterator[Notice]:
    if sampling.groups is not None:
        units = sampling.units(len(samples))
        if round(units.draws(units.sizes), 6) < FEWEST_DRAWS:
            yield Notice("too_few_groups", {"count": sampling.groups.count, "needed": FEWEST_DRAWS})
    if not (run.criteria.groups or run.criteria.no_group):
        yield from _about_found_groups(run, samples, sampling.groups)
    if sampling.weights is not None:
        if (size := kish_size(sampling.weights)) < _LEAST_EFFECTIVE_SHARE * len(samples):
            yield Notice("weights_uneven", {"size": round(size), "samples": len(samples)})
    elif sampling.weight_column is None and not is_harmless(run, "weights_unused"):
        certain, possible = unused_weights(samples, (*run.criteria.slices, *run.criteria.groups))
        yield from (Notice("weights_unused", {"column": name}) for name in certain or possible)


def _about_found_groups(run: Run, samples: Samples, groups: Groups | None) -> Iterator[Notice]:
    used = () if groups is None else groups.columns
    if groups is not None and all(name in samples.columns for name in used):
        details: dict[str, str | int | float] = {"column": ", ".join(used), "count": groups.count}
        if len(used) == 1 and not group_kind(used[0]):
            yield Notice("repeats_found", details)
        elif not _is_voxceleb(samples.columns[used[0]][:1]):
            yield Notice("groups_found", details)
    if len(samples) >= _FEWEST_ROWS_FOR_ADVICE and any(map(group_kind, samples.columns.keys() - used)):
        for each in _named_sources(run, samples):
            if each.kind != "group" and 2 <= each.count < FEWEST_DRAWS and each.columns != used:
                yield Notice("few_sources", {"column": each.columns[0], "count": each.count})


def unused_weights(samples: Samples, claimed: Collection[str]) -> tuple[list[str], list[str]]:
    """The kept columns that can only be sample weights, and those that may be a measurement instead."""
    keys = {name_key(name): name for name in samples.columns}
    has_sizes = bool(keys.keys() & {"h", "height", "bmi"})
    certain, possible = [], []
    for key, name in keys.items():
        if key in map(name_key, claimed):
            continue
        if _WEIGHT.fullmatch(key):
            # A bad cell makes its row invalid, and not the column something else.
            values = pc.unique(samples.columns[name].cast(pa.large_string()))
            if len(values) > 1 and pc.any(pc.match_substring_regex(values, r"^[-+.]?\d")).as_py():
                certain.append(name)
        elif _POSSIBLE_WEIGHT.fullmatch(key) and not has_sizes:
            weights = _numbers(samples.columns[name])
            if weights is not None and 0 <= weights.min() < weights.max() < np.inf:
                possible.append(name)
    return certain, possible


def is_named_as_weights(column: str) -> bool:
    return any(pattern.fullmatch(name_key(column)) for pattern in (_WEIGHT, _POSSIBLE_WEIGHT))
