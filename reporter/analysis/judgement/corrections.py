"""Both runs on a test set as it stood before labels were corrected or samples left out.

Such changes often follow one model's errors, and then lift that model, whatever its worth.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reporter.analysis.comparison.pairing import pair
from reporter.analysis.comparison.sides import Recorded, sampling_where_possible
from reporter.analysis.judgement.context import SampleReader
from reporter.analysis.judgement.test_sets import may_be_one
from reporter.analysis.judgement.tuning import score_hashes
from reporter.measure.tasks import decide
from reporter.model.amendment import REPLACED, Alteration, Amendment
from reporter.model.run import Run
from reporter.model.samples import Answers, Rows, Samples, answer_texts

# A change of more labels than this replaced a wrong column, and settled no disputes.
_MOST_CORRECTED = 0.25


@dataclass(frozen=True)
class EarlierTest:
    """The baseline and the candidate on an earlier version of the test set; None if it cannot be rebuilt.

    Samples that a run never answered go against the candidate, and `is_guessed` says whether there are any.
    """

    runs: tuple[Recorded, Recorded] | None
    is_guessed: bool = False


@dataclass(frozen=True)
class _Correction:
    """A run's samples `before` a correction, and `now`. `kept` has each present sample's earlier row, or -1.

    It is None where samples with no ids cannot be traced.
    """

    before: Samples
    now: Samples
    kept: Rows | None

    @classmethod
    def between(cls, before: Samples, now: Samples) -> "_Correction":
        kept = _rows_in(now, before)
        return cls(before, now, _subsequence(now, before) if kept is None else kept)

    @property
    def has_same_answers(self) -> bool:
        if self.kept is None or not len(rows := np.flatnonzero(self.kept >= 0)):
            return False
        return bool(np.array_equal(_answers(self.now)[rows], _answers(self.before)[self.kept[rows]]))

    def is_of_same_test(self, run: Run) -> bool:
        """Whether a recording that replaced `before` is on a version of its test set."""
        has_positive = run.criteria.positive in (None, *self.before.classes)
        return self.has_same_answers or (has_positive and pair(run, self.before, run, self.now).is_paired)

    @property
    def left_out(self) -> Rows:
        return np.setdiff1d(np.arange(len(self.before)), [] if self.kept is None else self.kept)

    def can_stand_in(self, run: Run) -> bool:
        """Whether the earlier samples are the same model's, and the run's criteria of today apply to them."""
        from reporter.measure.sampling_columns import has_columns

        before, now, criteria = self.before, self.now, run.criteria
        columns = tuple(filter(None, (*criteria.slices, *criteria.groups, criteria.weight)))
        parts = ("predictions", "scores", "probabilities", "durations", "frames")
        return (
            all((getattr(before, part) is None) == (getattr(now, part) is None) for part in parts)
            and before.classes == now.classes
            and has_columns(run, before, columns)
            and (self.kept is None or (bool((self.kept >= 0).all()) and self.has_same_answers))
        )

    @property
    def earlier_classes(self) -> list[str]:
        """The earlier classes by today's names.

        A renamed or joined one goes where most of its samples went.
        """
        names = list(self.before.classes)
        if self.kept is None or self.before.labels.ndim == 2 or self.now.labels.ndim == 2:
            return names
        before, now = self.before.labels[self.kept[self.kept >= 0]], self.now.labels[self.kept >= 0]
        for code, name in enumerate(names):
            if name not in self.now.classes and (before == code).any():
                names[code] = self.now.classes[np.bincount(now[before == code]).argmax()]
        return names


def changes_to_test_set(held: Run, offered: Run, before: Samples, after: Samples) -> Iterator[Alteration]:
    """The labels that a new recording of a run changes, and the samples that it leaves out."""
    if not may_be_one(held, offered):
        return
    correction = _Correction.between(before, after)
    if correction.kept is None or not correction.is_of_same_test(offered):
        return
    shared = correction.kept >= 0
    earlier = answer_texts(correction.earlier_classes, before.labels[correction.kept[shared]])
    if count := int(np.count_nonzero(earlier != answer_texts(after.classes, after.labels[shared]))):
        yield Alteration("labels", samples=count)
    if count := len(correction.left_out):
        yield Alteration("left_out", samples=count)


def earlier_tests(baseline: Recorded, candidate: Recorded, reader: SampleReader) -> Iterator[EarlierTest]:
    """An earlier test for each run whose labels were corrected or whose samples were left out."""
    both = baseline, candidate
    corrections = [_first_correction(*recorded, reader) for recorded in both]
    fullest = [
        (run, correction.before if correction and correction.can_stand_in(run) else now)
        for (run, now), correction in zip(both, corrections, strict=True)
    ]
    for (run, _), correction in zip(both, corrections, strict=True):
        if correction is not None:
            is_same_model = correction.has_same_answers or not _was_replaced(run.amendments)
            yield _rebuilt(fullest[0], fullest[1], correction, restores_left_out=is_same_model)


def _was_replaced(amendments: tuple[Amendment, ...]) -> bool:
    return any(amendment.alters(REPLACED) for amendment in amendments)


def _first_correction(run: Run, now: Samples, reader: SampleReader) -> _Correction | None:
    places, size = [], run.sample_count
    for place, amendment in reversed(list(enumerate(run.amendments))):
        counts = {each.what: each.samples or 0 for each in amendment.changed}
        size += counts.get("left_out", 0)
        if counts.get("labels", 0) > _MOST_CORRECTED * size:
            break
        if counts.get("left_out") or (counts.get("labels") and not _only_rereads_labels(amendment)):
            places.append(place)
    for place in reversed(places):
        correction = _Correction.between(reader.earlier_samples(run, place), now)
        if correction.before.labels.ndim == now.labels.ndim and (
            not _was_replaced(run.amendments[place:]) or correction.is_of_same_test(run)
        ):
            return correction
    return None


def _only_rereads_labels(amendment: Amendment) -> bool:
    """Whether it joined spellings or swapped the columns, and took no labels from a file."""
    has_file = any(each.what == "labels" and each.after for each in amendment.changed)
    is_reread = amendment.alters("predictions") or amendment.alters("fold_labels")
    return is_reread and not (has_file or amendment.alters(REPLACED))


def _rebuilt(
    baseline: Recorded, candidate: Recorded, correction: _Correction, *, restores_left_out: bool
) -> EarlierTest:
    source = replace(correction.before, classes=tuple(correction.earlier_classes))
    places = [_rows_in(samples, source, correction.kept) for _, samples in (baseline, candidate)]
    if places[0] is None or places[1] is None:
        return EarlierTest(None, is_guessed=True)
    left_out = correction.left_out if correction.kept is not None else np.arange(0)
    # Leaving out a whole class follows no model's errors, so its samples come back only where both have them.
    is_restored = _has_remaining_class(source, correction.now)[left_out] & restores_left_out
    dropped = np.setdiff1d(left_out[~is_restored], np.intersect1d(places[0], places[1]))
    runs, is_guessed = [], False
    for (run, samples), rows, is_baseline in ((baseline, places[0], True), (candidate, places[1], False)):
        lacking = np.setdiff1d(left_out[is_restored], rows)
        is_guessed |= bool(len(lacking))
        labels = _labels_in_classes(source, samples.classes)
        like = _rows_that_answer(run, samples, labels[lacking], rightly=is_baseline)
        if like is None:
            return EarlierTest(None, is_guessed=True)
        whole, rows = _with_rows_added(samples, like, source, lacking), np.concatenate((rows, lacking))
        whole = _relabelled(whole, labels, rows, source.classes)
        # In the earlier order, by which samples with no ids are paired.
        order = np.argsort(np.where(rows < 0, len(source), rows), kind="stable")
        runs.append((run, whole.take(order[~np.isin(rows[order], dropped)])))
    return EarlierTest((runs[0], runs[1]), is_guessed)


def _rows_in(samples: Samples, source: Samples, traced: Rows | None = None) -> Rows | None:
    """Each sample's row in `source`, or -1: by id, by position, or as the other run's were `traced`."""
    from reporter.measure.text_columns import places_in

    if samples.ids is not None and source.ids is not None:
        return places_in(samples.ids, source.ids)
    if len(samples) == len(source):
        return np.arange(len(samples))
    if traced is None:
        return None
    return np.concatenate((traced, np.full(len(samples), -1)))[: len(samples)]


def _answers(samples: Samples) -> Answers:
    """A value for each row, the same for the same scores, or else for the same prediction."""
    if samples.scores is None and samples.probabilities is None and samples.predictions is not None:
        return answer_texts(samples.classes, samples.predictions)
    return score_hashes(samples)


def _subsequence(samples: Samples, source: Samples) -> Rows | None:
    """Rows of `source`, in order, that have these samples' answers. None if there are no such rows."""

    def keys(of: Samples) -> list[object]:
        answers = _answers(of)
        # Predictions alone are too alike to tell rows apart.
        return list(
            answers + " " + answer_texts(of.classes, of.labels) if answers.dtype == object else answers
        )

    unmatched = enumerate(keys(source))
    rows = [next((row for row, found in unmatched if found == key), -1) for key in keys(samples)]
    return None if rows[-1] < 0 else np.array(rows)


def _has_remaining_class(source: Samples, now: Samples) -> Answers:
    if source.labels.ndim == 2:
        return np.ones(len(source), bool)
    return np.isin(_labels_in_classes(source, now.classes), now.labels)


def _labels_in_classes(source: Samples, classes: tuple[str, ...]) -> Answers:
    """The labels of `source` in terms of other classes. One that those lack is -1, or has no column."""
    code_of = {name: code for code, name in enumerate(classes)}
    codes = np.array([code_of.get(name, -1) for name in source.classes], np.int32)
    if source.labels.ndim == 1:
        return np.asarray(codes[source.labels])
    labels = np.zeros((len(source), len(classes)), bool)
    labels[:, codes[codes >= 0]] = source.labels[:, codes >= 0]
    return labels


def _relabelled(samples: Samples, labels: Answers, rows: Rows, known: tuple[str, ...]) -> Samples:
    """The samples with `labels[rows]`, wherever they have a row there and the class is `known`."""
    given = labels[rows]
    if given.ndim == 2:
        is_given = (rows >= 0)[:, None] & np.isin(samples.classes, known)
    else:
        is_given = (rows >= 0) & (given >= 0)
    return replace(samples, labels=np.where(is_given, given, samples.labels))


def _rows_that_answer(run: Run, samples: Samples, labels: Answers, *, rightly: bool) -> Rows | None:
    """For each of the labels, a row whose answer would be right for it, or wrong. None if one has none."""
    if not len(labels):
        return np.arange(0)
    correct = np.flatnonzero(decide(run, samples, sampling_where_possible(run, samples)).correct)
    row_of = dict(zip(answer_texts(samples.classes, samples.labels[correct]), correct, strict=True))
    rows = [
        row_of.get(label) if rightly else next((row_of[other] for other in row_of if other != label), None)
        for label in answer_texts(samples.classes, labels)
    ]
    return None if None in rows else np.array(rows)


def _with_rows_added(samples: Samples, like: Rows, source: Samples, rows: Rows) -> Samples:
    """The samples with these rows of `source` at the end, answered as the rows `like` are."""
    import pyarrow as pa

    if not len(rows):
        return samples

    def joined(column: pa.ChunkedArray, added: pa.ChunkedArray) -> pa.ChunkedArray:
        return pa.chunked_array(
            [chunk for part in (column, added.take(rows)) for chunk in part.cast(pa.string()).chunks]
        )

    whole = samples.take(np.concatenate((np.arange(len(samples)), like)))
    shared = samples.columns.keys() & source.columns.keys()
    return replace(
        whole,
        ids=None if samples.ids is None or source.ids is None else joined(samples.ids, source.ids),
        columns=whole.columns
        | {name: joined(samples.columns[name], source.columns[name]) for name in shared},
    )
