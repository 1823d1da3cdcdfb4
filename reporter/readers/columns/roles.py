"""Which column is the label, the prediction, the score and the id."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from reporter.errors import InputError, as_argument, quoted_list, suggest
from reporter.model.labels import name_key
from reporter.options import RecordOptions
from reporter.readers.cells import to_text
from reporter.readers.table import RawTable

_NAMES = {
    "label": "label labels y_true true_label true_labels truth target actual ground_truth gold gold_label "
    "obs y_test true_class actual_label actual_class 标签 真实标签 实际 真实类别 实际标签 实际类别 真实值",
    "prediction": "prediction predictions y_pred pred predicted predicted_label preds pred_label pred_class "
    "predicted_class y_hat 预测 预测标签 预测类别 预测结果 预测值",
    "score": "score scores y_score prob probability proba confidence probs probabilities y_prob y_proba "
    "y_pred_proba pred_prob pred_proba predicted_probability logit logits 分数 得分 概率 预测概率 置信度",
    # In order of preference.
    "id": "id sample_id key utt utt_id filename path 编号 样本编号 文件名",
}
_KEYS = {role: [name_key(name) for name in names.split()] for role, names in _NAMES.items()}
_ROLE_OF = {key: role for role, keys in _KEYS.items() for key in keys}
# Names that count only where the values bear them out.
_LIKE_DECISIONS = re.compile(r"pred|decision|top1|argmax|yhat|guess|(scored|output|model)label|预测|判定")
_CORRECTED = re.compile(
    r"(corrected|correct|new|fixed|revised|updated|reviewed|verified|final|clean|re)(labels?|class|truth|target|tags)"
    r"|(labels?|class|truth|target|tags)(corrected|new|fixed|revised|updated|reviewed|verified|final|clean)"
    r"|correction|(修正|更正|纠正|新)后?的?标签"
)
_LIKE_SCORES = re.compile(
    r"(y|pred|predict|predicted|prediction|model|scored|max|top1?|winner|class|label|pos|positive|预测|最高)*"
    r"(score|(log)?(prob|proba|probability|probabilities)|conf|confidence|概率|置信度|得分|分数)"
)


@dataclass(frozen=True)
class Roles:
    """The part that each column of a table plays.

    `scores` are the candidates, and `spare` columns may turn out to be class probabilities: only the classes
    can settle either. `sliced` columns are kept even if they play a part, and `dropped` ones never are.
    A run with `frames` has that column as its only score.
    """

    label: str
    label_is_named: bool = False
    prediction: str | None = None
    scores: tuple[str, ...] = ()
    score_is_named: bool = False
    ids: tuple[str, ...] = ()
    duration: str | None = None
    spare: tuple[str, ...] = ()
    spare_are_probabilities: bool = False
    sliced: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()  # known from an earlier reading, whether they occur or not
    frames: str | None = None


@lru_cache(1024)  # every reader asks about every column
def role_of(name: str) -> str | None:
    # prob_a is the probability of class a, not proba.
    if re.fullmatch(r"(?i)\W*(prob|pred|score|logit)[\W_]+[as]\W*", name):
        return None
    return _ROLE_OF.get(name_key(name))


def sounds_like_decisions(name: str) -> bool:
    return bool(_LIKE_DECISIONS.search(name_key(name))) and not sounds_like_scores(name)


def sounds_like_scores(name: str) -> bool:
    return bool(_LIKE_SCORES.fullmatch(name_key(name)))


def count_roles(cells: Iterable[str], options: RecordOptions) -> int:
    """How many roles these cells would fill if they were a header."""
    named = [
        (options.label, "label"),
        (options.prediction, "prediction"),
        (options.score or options.frames, "score"),
    ]
    named += [(name, "id") for name in options.ids]
    known = _ROLE_OF | {name_key(name): role for name, role in named if name}
    return len({known.get(name_key(cell)) for cell in cells if 0 < len(cell) < 200} - {None})


def columns_like(name: str, columns: Iterable[str]) -> list[str]:
    names, key = list(columns), name_key(name)
    return [name] if name in names else [other for other in names if key and name_key(other) == key]


def columns_named(names: Iterable[str | None], columns: Collection[str]) -> set[str]:
    """All the columns that these options name. An option that is not given names none."""
    return {column for name in names if name for column in columns_like(str(name), columns)}


def named_column(table: RawTable, name: str, option: str) -> str:
    found = columns_like(str(name), table.columns)
    if not found:
        raise InputError(
            f"{option}: {table.name} has no column {name!r}. {suggest(str(name), table.columns)}"
        )
    if len(found) > 1:
        raise InputError(f"{option} {name} fits {quoted_list(found)} in {table.name}. Spell it exactly.")
    return found[0]


def only_candidate(table: RawTable, role: str, candidates: Sequence[str]) -> str | None:
    if len(candidates) > 1:
        other = (
            " If another holds the model's decisions, name it with --prediction." if role == "label" else ""
        )
        raise InputError(
            f"{table.name}: each of the columns {quoted_list(candidates)} could be the {role}. "
            f"Choose one, as in --{role} {as_argument(candidates[0])}.{other}"
        )
    return candidates[0] if candidates else None


def candidates(table: RawTable, role: str, options: RecordOptions) -> list[str]:
    """The columns whose names suggest this role, and that no option has claimed."""
    if options.only_named_outputs and role in ("prediction", "score"):
        return []
    named = [options.label, options.prediction, options.score, options.duration, *options.ids, *options.drop]
    # An id may hold its group, as a path holds its speaker.
    named += [options.weight, options.frames, *(() if options.group_pattern else options.groups)]
    claimed = columns_named(named, table.columns)
    # An object that an option reaches into plays no part as a whole.
    claimed.update(name.partition(".")[0] for name in named if name and name in table.columns)
    return [name for name in table.columns if role_of(name) == role and name not in claimed]


def columns_for(table: RawTable, role: str, options: RecordOptions) -> list[str]:
    """The columns that this role's option names, or else its candidates."""
    named = getattr(options, role)
    return candidates(table, role, options) if named is None else columns_like(named, table.columns)


def find_label(table: RawTable, options: RecordOptions) -> str:
    if options.label is not None:
        return named_column(table, options.label, "--label")
    label = only_candidate(table, "label", candidates(table, "label", options))
    if label is not None:
        return label
    if not table.columns:
        raise InputError(f"{table.name} has no rows of data.")
    advice = "Name it with --label, or give the labels in a second file with --labels-file."
    if set(table.columns) & set(to_text(next(iter(table.columns.values()))[:100]).to_pylist()):
        advice = "If it is a table of counts, add --format confusion. Otherwise name the labels with --label."
    elif any(re.fullmatch(r"-?\d*[.,]\d+", name) for name in table.columns):
        advice = "Those look like values: add a first line that names the columns, such as label,score."
    raise InputError(
        f"{table.name} has no column of true labels. "
        f"Its columns are {quoted_list(table.columns, 12)}. {advice}"
    )


def corrected_columns(columns: Iterable[str]) -> list[str]:
    return [name for name in columns if _CORRECTED.fullmatch(name_key(name))]


def corrected_column(table: RawTable) -> str | None:
    """In a file of corrections, the column such as corrected_label that stands beside the former labels."""
    found = corrected_columns(table.columns)
    labels = candidates(table, "label", RecordOptions())
    if not found and (plain := [name for name in labels if name_key(name) in ("label", "labels", "标签")]):
        found = [name for name in labels if name not in plain and name_key(name) != "target"]
    return only_candidate(table, "label", found)


def find_ids(table: RawTable, options: RecordOptions) -> tuple[str, ...]:
    if options.ids:
        return tuple(dict.fromkeys(named_column(table, name, "--id") for name in options.ids))
    sliced = _sliced(table, options)
    found = [name for name in candidates(table, "id", options) if name not in sliced]
    return (min(found, key=lambda name: _KEYS["id"].index(name_key(name))),) if found else ()


def _sliced(table: RawTable, options: RecordOptions) -> tuple[str, ...]:
    return tuple(column for name in options.slices for column in columns_like(name, table.columns))


def find_roles(table: RawTable, options: RecordOptions) -> Roles:
    label = find_label(table, options)
    frames = None if options.frames is None else named_column(table, options.frames, "--frames")
    if frames is not None:
        prediction: str | None = None
    elif options.prediction is not None:
        prediction = named_column(table, options.prediction, "--prediction")
    else:
        prediction = only_candidate(table, "prediction", candidates(table, "prediction", options))
    if score := frames or options.score:
        scores = [named_column(table, score, "--score")]
    else:
        scores = candidates(table, "score", options)
    if label == prediction or label in scores:
        raise InputError(f"{table.name}: column {label!r} cannot be both the label and the model's output.")
    ids = () if options.no_id else find_ids(table, options)
    duration = None if options.duration is None else named_column(table, options.duration, "--duration")
    if frames and duration is None and options.negative_hours is None:
        duration = next(iter(columns_like("duration", table.columns)), None)
    sliced = _sliced(table, options)
    dropped = tuple(named_column(table, name, "--drop") for name in options.drop)
    taken = {label, prediction, duration, *scores, *ids, *sliced, *dropped}
    taken |= columns_named((*options.groups, options.weight), table.columns)
    return Roles(
        label=label,
        label_is_named=options.label is not None,
        prediction=prediction,
        scores=tuple(scores),
        score_is_named=bool(score),
        ids=ids,
        duration=duration,
        spare=tuple(name for name in table.columns if name not in taken and not frames),
        sliced=sliced,
        dropped=dropped,
        frames=frames,
    )
