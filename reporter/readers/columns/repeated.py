"""Rows that are not one sample each: several models stacked, repeated trials, and frames."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from reporter.errors import quoted_list
from reporter.measure.repeats import labels_agree, numbers_samples, repeated_samples
from reporter.measure.sampling_columns import group_kind
from reporter.measure.text_columns import encode_together
from reporter.model.labels import name_key
from reporter.model.notice import Notice
from reporter.model.samples import Answers, Rows
from reporter.options import RecordOptions
from reporter.readers.ambiguity import Interpretation, ask, take
from reporter.readers.cells import GLANCE, to_text
from reporter.readers.columns.assemble import Reading
from reporter.readers.columns.ids import RepeatedIdsError, make_ids
from reporter.readers.columns.labels import encode_any
from reporter.readers.columns.roles import candidates, columns_for, columns_like, columns_named, role_of
from reporter.readers.columns.streams import time_column

_Columns = Mapping[str, pa.ChunkedArray]

_MODEL = re.compile(
    r"(model|classifier|estimator|learner|algorithm|algo|method|system|arch|architecture|backbone|checkpoint"
    r"|ckpt|epoch|seed|config|experiment|run|wflow|llm|模型|算法)(id|name|type|version|名称)?"
)
# What tells apart the rows in which one model met one sample.
_OCCASION = re.compile(
    r"(resample|repeat|rep|repetition|replicate|fold|cv|iter|iteration|trial|attempt|try|take|draw|round|sample"
    r"|generation|annotator|rater|id2|condition|noise|snr|device|mic|microphone|channel|room|distance|codec"
    r"|lang|language|aug|augmentation|corruption|severity|perturbation|paraphrase|crop|view|visit|折|噪声|设备)"
    r"(id|idx|index|no|num|type|level|db)?"
)
_RECORDING = re.compile(
    r"(file|path|wav|audio|recording|rec|clip|utt|utterance|key|id|文件)(id|name|path|名)?"
)
_MOST_MODELS = 200
_FEWEST_ROWS_OF_A_MODEL = 10
_FEWEST_FRAMES = 10
_NEARLY_ALL = 0.9
_ROWS_FOR_A_PATTERN = 1000


def ask_about_repeated_ids(error: RepeatedIdsError, options: RecordOptions) -> None:
    """Asks why the ids repeat, and returns only if the table shows no reason."""
    table, ids = error.table, error.columns
    named = (options.label, options.prediction, options.score, options.frames, *options.drop)
    used = {*ids, *columns_named(named, table.columns)}
    columns = {
        name: to_text(column)
        for name, column in table.columns.items()
        if name not in used and role_of(name) in (None, "id")
    }
    key = _codes(make_ids(table, ids))
    label = columns_for(table, "label", options)
    labels = encode_any(table, label[0]).codes if label else np.zeros(len(table), np.int32)
    # These codes cannot overrule the matter: ids must differ.
    firm = replace(options, as_is=tuple(set(options.as_is) - {"frames_as_samples", "models_pooled"}))
    score = options.score or next(iter(candidates(table, "score", options)), None)
    if len(ids) == 1 and score:
        _ask_about_frames(table.name, ids[0], key, labels, score, columns, firm, stands=False)
    is_one_sample = labels_agree(key, labels)
    numbers = [
        name for name in columns if numbers_samples(name) and labels_agree(_codes(columns[name]), labels)
    ]
    if numbers and not (is_one_sample or options.ids or options.labels_file is not None):
        # In tidymodels, `id` is the fold and `.row` the sample.
        take(firm, Notice("models_pooled", {"columns": quoted_list(ids)}), {"ids": (numbers[0],)})
    models, occasions = _what_varies(key, columns, options) if is_one_sample else ([], [])
    as_one_model = {"ids": (*ids, *models, *occasions)}
    may_add_ids = options.labels_file is None
    if models:
        pooled = Interpretation(
            "they are conditions under which one model was tested",
            as_one_model | {"as_is": (*firm.as_is, "models_pooled")},
        )
        if may_add_ids and "models_pooled" in options.as_is:
            take(firm, Notice("models_pooled", {"columns": quoted_list(models)}), as_one_model)
        _ask_about_models(table.name, models, columns, firm, *([pooled] if may_add_ids else []))
    if not may_add_ids or len(ids) > 1:
        return
    if occasions and _tells_apart(key, [columns[name] for name in occasions]):
        take(firm, Notice("models_pooled", {"columns": quoted_list(occasions)}), as_one_model)
    raise RepeatedIdsError(error.fault, _advice(ids[0], key, columns, score), table, ids)


def _advice(id_column: str, key: Rows, columns: _Columns, score: str | None) -> str:
    other = next((name for name, column in columns.items() if _tells_apart(key, [column])), None)
    both = f"If {other!r} tells different samples apart, add --id {id_column} --id {other}. " if other else ""
    if score and len(key) >= _FEWEST_FRAMES * (key.max() + 1):
        both += f"If each row is a frame of that recording, add --frames {score}. "
    return (
        f"{both}If the rows of one id are one model's answers about the same sample or source, add "
        f"--group {id_column}. If they are different models', give the file a column that says which, "
        "and name it with --split-by."
    )


def ask_about_rows(reading: Reading, file: str, options: RecordOptions) -> Iterator[Notice]:
    """Asks whether the rows are frames or several models', where the ids differ or there are none."""
    samples, used = reading.samples, reading.source.columns
    columns = {
        name: column for name, column in samples.columns.items() if name not in used.get("prediction", ())
    }
    has_hours = options.negative_hours is not None or options.duration is not None
    if "score" in used and (has_hours or time_column(columns)):
        for name in filter(lambda name: _RECORDING.fullmatch(name_key(name)), columns):
            key, score = _codes(columns[name]), used["score"][0]
            yield from _ask_about_frames(
                file, name, key, samples.labels, score, columns, options, stands=True
            )
    repeats = repeated_samples(columns, samples.labels)
    if repeats is not None and repeats.labels_agree:
        others = {name: column for name, column in columns.items() if name != repeats.column}
        models = _what_varies(repeats.codes, others, options)[0]
    elif (places := _places_in_repeated_order(samples.labels)) is not None:
        models = _what_varies(places, columns, options)[0]
    else:
        free = (name for name in columns if _is_model(name) and not columns_like(name, options.slices))
        models = [name for name in free if _has_same_labels_in_each(columns[name], samples.labels)][:1]
    if models:
        one_model = Interpretation("they are conditions under which one model was tested")
        yield _ask_about_models(file, models, columns, options, one_model)


def _ask_about_models(
    file: str, models: Sequence[str], columns: _Columns, options: RecordOptions, *others: Interpretation
) -> Notice:
    values = quoted_list(columns[models[0]].unique().to_pylist(), 3)
    return ask(
        options,
        Notice("models_pooled", {"columns": quoted_list(models)}),
        f"{file} has the same samples once for each value of {quoted_list(models)} ({values}).",
        Interpretation("each is a model, or a setting of one", {"split_by": (*options.split_by, *models)}),
        *others,
    )


def _ask_about_frames(
    file: str,
    recording: str,
    key: Rows,
    labels: Answers,
    score: str,
    columns: _Columns,
    options: RecordOptions,
    *,
    stands: bool,
) -> list[Notice]:
    """Asks whether each row is a frame.

    `stands` is whether the table can also be read with each row as a sample.
    """
    has_hours = options.negative_hours is not None or options.duration is not None
    is_timed, is_constant = time_column(columns) is not None, labels_agree(key, labels)
    is_long = key.max() > 0 and len(key) >= _FEWEST_FRAMES * (key.max() + 1)
    if options.frames or not is_long or is_timed + is_constant + has_hours < 2:
        return []
    condition = "each row is a frame of that recording"
    frames = Interpretation(condition, {"frames": score, "score": None, "ids": (recording,)})
    if not is_constant:
        remedy = f"give every row its recording's label, and add --frames {score} --id {recording}"
        frames = Interpretation(condition, remedy=remedy)
    as_group = {"ids": (), "groups": (recording,), "as_is": (*options.as_is, "frames_as_samples")}
    samples = Interpretation("each row is a sample to be judged", {} if stands else as_group)
    problem = f"{file} has about {len(key) // (key.max() + 1):,} rows for each value of {recording!r}."
    doubt = Notice("frames_as_samples", {"column": recording})
    return [ask(options, doubt, problem, frames, samples)]


def _what_varies(key: Rows, columns: _Columns, options: RecordOptions) -> tuple[list[str], list[str]]:
    """The columns that tell the rows of one sample apart: those that may name models, and the others."""

    def is_occasion(name: str) -> bool:
        is_declared = columns_like(name, (*options.slices, *options.ids, *options.groups))
        return not _is_model(name) and bool(
            is_declared or group_kind(name) or time_column([name]) or _OCCASION.fullmatch(name_key(name))
        )

    models: list[str] = []
    occasions: list[str] = []
    told = key
    for name in sorted(columns, key=lambda name: (not _is_model(name), not is_occasion(name))):
        codes = _codes(columns[name])
        finer = _combined(told, codes)
        if finer.max() > told.max() and (is_occasion(name) or _is_model(name) or _is_crossed(key, codes)):
            (occasions if is_occasion(name) else models).append(name)
            told = finer
    # Where rows are still alike, a column of any other name may be balanced by chance or by design.
    is_complete = told.max() + 1 >= _NEARLY_ALL * len(key)
    return [name for name in models if is_complete or _is_model(name)], occasions


def _places_in_repeated_order(labels: Answers) -> Rows | None:
    """Each row's sample, where one irregular order of labels comes again: in turn, or row by row."""
    for times in range(min(_MOST_MODELS, len(labels) // _FEWEST_ROWS_OF_A_MODEL), 1, -1):
        size, rest = divmod(len(labels), times)
        if rest:
            continue
        in_turn = labels.reshape(times, size, -1)
        by_row = labels.reshape(size, times, -1).swapaxes(0, 1)
        for copies in (in_turn, by_row):
            if (
                (copies[1, :GLANCE] == copies[0, :GLANCE]).all()
                and _is_irregular(copies[0])
                and (copies == copies[0]).all()
            ):
                rows = np.arange(len(labels))
                return rows % size if copies is in_turn else rows // times
    return None


def _is_irregular(labels: Answers) -> bool:
    """Whether they are neither sorted nor in a short cycle, so that the same order twice is no accident."""
    top = labels[:_ROWS_FOR_A_PATTERN]
    changes = np.count_nonzero((top[1:] != top[:-1]).any(axis=1))
    is_sorted = changes < max(_FEWEST_ROWS_OF_A_MODEL, 2 * len(np.unique(top, axis=0)))
    return not is_sorted and not any(
        (top[step:] == top[:-step]).all() for step in range(1, len(top) // 2 + 1)
    )


def _is_model(column: str) -> bool:
    return bool(_MODEL.fullmatch(name_key(column)))


def _is_crossed(key: Rows, codes: Rows) -> bool:
    """Whether most samples have a row for each value."""
    values = int(codes.max()) + 1
    return values <= _MOST_MODELS and bool(_combined(key, codes).max() + 1 >= 0.8 * values * (key.max() + 1))


def _has_same_labels_in_each(column: pa.ChunkedArray, labels: Answers) -> bool:
    """Whether every value has exactly as many samples of each class, as models on one test set do."""
    codes = _codes(column)
    values = int(codes.max()) + 1
    if (
        not 2 <= values <= _MOST_MODELS
        or len(codes) % values
        or len(codes) < _FEWEST_ROWS_OF_A_MODEL * values
    ):
        return False
    parts = [labels[codes == code] for code in range(values)]
    counts = [part.sum(axis=0) if part.ndim == 2 else np.bincount(part) for part in parts]
    return int(np.count_nonzero(counts[0])) > 1 and all(np.array_equal(each, counts[0]) for each in counts)


def _tells_apart(key: Rows, columns: Sequence[pa.ChunkedArray]) -> bool:
    for column in columns:
        key = _combined(key, _codes(column))
    return bool(key.max() + 1 == len(key))


def _codes(column: pa.ChunkedArray) -> Rows:
    return encode_together([column])[1]


def _combined(first: Rows, second: Rows) -> Rows:
    """A code, from 0, for each pair of codes that occurs."""
    return np.unique(first.astype(np.int64) * (int(second.max()) + 1) + second, return_inverse=True)[1]
