"""The score files of speaker verification, anti-spoofing and biometrics."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.errors import InputError
from reporter.model.samples import Flags, Rows
from reporter.readers.cells import matches
from reporter.readers.columns.faults import shown
from reporter.readers.columns.roles import role_of
from reporter.readers.formats.lines import pieces
from reporter.readers.formats.text import Text
from reporter.readers.table import RawTable, Rejects, check_sizes, end_to_end, listed

_NUMBER = r"(?i)[-+]?(\d+[.,]?\d*|\.\d+)(e[-+]?\d+)?|[-+]?(nan|inf)"
_LINES_SNIFFED = 20


@dataclass(frozen=True)
class Shape:
    """The names of a line's fields. A field such as target|nontarget is the label, and lists its values."""

    written: str

    @property
    def fields(self) -> list[str]:
        return ["label" if "|" in name else name for name in self.written.split()]

    @property
    def label_pattern(self) -> str:
        values = next((name for name in self.written.split() if "|" in name), "")
        return rf"(?i)^\+?({values})(\.0+(e\+00)?)?$"

    def fits(self, cells: list[str]) -> bool:
        patterns = {"score": _NUMBER, "label": self.label_pattern}
        return len(cells) == len(self.fields) and all(
            re.fullmatch(patterns.get(name, ".+"), cell)
            for name, cell in zip(self.fields, cells, strict=True)
        )


@dataclass(frozen=True)
class Layout:
    """The shapes that one tool's files have. `keys` are the shapes of the file of labels."""

    shapes: tuple[Shape, ...]
    keys: tuple[Shape, ...] = ()
    ids: tuple[str, ...] = ()


def _shapes(*written: str) -> tuple[Shape, ...]:
    return tuple(map(Shape, written))


_TRIALS = _shapes("enrol test target|nontarget", "1|0 enrol test")
# Where a file fits several layouts, the first is named.
LAYOUTS = {
    "asvspoof": Layout(
        _shapes(
            "utterance attack bonafide|spoof score",
            "utterance score",
            "speaker utterance score bonafide|spoof",
        ),
        _shapes(
            # 2019
            "speaker utterance environment attack bonafide|spoof",
            # 2021: LA, DF, PA, and PA as it was first released
            "speaker utterance codec transmission attack bonafide|spoof trim subset",
            "speaker utterance codec source attack bonafide|spoof trim subset "
            "vocoder task team genders language",
            "speaker utterance room microphone distance attacker_room attacker_microphone replay_device "
            "attacker_distance bonafide|spoof trim subset",
            "speaker utterance environment attack bonafide|spoof trim subset",
            # ASVspoof 5, track 1
            "speaker utterance gender codec codec_quality codec_seed attack_tag attack "
            "bonafide|spoof reserved",
            "utterance bonafide|spoof",
        ),
        ("utterance",),
    ),
    "kaldi": Layout(
        _shapes("enrol test score", "enrol test score target|nontarget", "score target|nontarget"),
        _TRIALS,
        ("enrol", "test"),
    ),
    "voxceleb": Layout(_shapes("score enrol test"), _TRIALS[::-1], ("enrol", "test")),
    "bob": Layout(_shapes("1|-1 score", "claimed real probe score", "claimed model real probe score")),
}


@dataclass(frozen=True)
class _Lines:
    """The lines that are neither blank nor comments, with their fields and line numbers."""

    texts: pa.ChunkedArray
    fields: pa.ChunkedArray
    numbers: Rows


def _split(text: Text) -> _Lines:
    chunks = []
    for begin, end in pieces(text.data):
        piece = text.data[begin:end].removesuffix(b"\n")
        chunks.append(pc.split_pattern(pa.array([piece], pa.string()), "\n").flatten())
    lines = pc.utf8_trim_whitespace(pa.chunked_array(chunks))
    filled = matches(lines, "^[^#]")
    if not filled.any():
        raise InputError(f"{text.name} has no rows of data.")
    lines = lines.filter(filled)
    return _Lines(lines, pc.utf8_split_whitespace(lines), np.flatnonzero(filled) + 1)


def read_layout(text: Text, format: str, shapes: tuple[Shape, ...]) -> RawTable:
    """Reads a file in the one of these shapes that most lines have.

    Lines that lack the shape of most are rejected.
    """
    lines = _split(text)
    top = lines.fields.slice(0, 1000).to_pylist()
    shape = max(shapes, key=lambda shape: sum(map(shape.fits, top)))
    if not any(map(shape.fits, top)):
        wanted = " or ".join(repr(shape.written) for shape in shapes[:3])
        if len(shapes) > 3:
            wanted += " or the like"
        hint = layout_hint(text) or "For a table with a header, leave --format out."
        raise InputError(
            f"{text.name}, line {lines.numbers[0]}: {shown(lines.texts[0].as_py())} is not {wanted}, as "
            f"--format {format} needs. {hint}"
        )
    whole = pc.list_value_length(lines.fields).to_numpy() == len(shape.fields)
    if "label" in shape.fields:
        labels = pc.list_element(lines.fields.filter(whole), shape.fields.index("label"))
        whole[np.flatnonzero(whole)] = matches(labels, shape.label_pattern)
    rejects = Rejects()
    rejects.add_rows(
        np.flatnonzero(~whole),
        lambda row: (
            f"{text.name}, line {lines.numbers[row]}: {shown(lines.texts[row].as_py())} "
            f"is not {shape.written!r}"
        ),
    )
    fields = lines.fields.filter(whole)
    columns = {name: pc.list_element(fields, position) for position, name in enumerate(shape.fields)}
    if "label" in columns:
        columns["label"] = pc.ascii_lower(columns["label"])
    elif "claimed" in columns:
        columns["label"] = _genuine_or_impostor(pc.equal(columns["claimed"], columns["real"]).to_numpy())
    table = RawTable(
        text.name, format, columns, listed(text.name, "line", lines.numbers[whole]), rejects, text.notices
    )
    check_sizes(table)
    return table


def _genuine_or_impostor(genuine: Flags) -> pa.ChunkedArray:
    return pa.chunked_array(pc.if_else(genuine, "genuine", "impostor"))


def read_score_lists(genuine: Text, impostors: Text) -> RawTable:
    first, second = _score_list(genuine), _score_list(impostors)
    count = len(first)
    scores = pa.chunked_array([*first.columns["score"].chunks, *second.columns["score"].chunks])
    table = replace(
        first,
        columns={"label": _genuine_or_impostor(np.arange(len(scores)) < count), "score": scores},
        place=end_to_end([first.place, second.place], [count, len(second)]),
        rejects=first.rejects + second.rejects,
        notices=first.notices + second.notices,
    )
    check_sizes(table)
    return table


def _score_list(text: Text) -> RawTable:
    lines = _split(text)
    widths = pc.list_value_length(lines.fields).to_numpy()
    usual, rejects = int(np.bincount(widths).argmax()), Rejects()
    # Where a line has lost its score, the last field is something else, and may well be a number.
    whole = widths >= usual
    rejects.add_rows(
        np.flatnonzero(~whole),
        lambda row: (
            f"{text.name}, line {lines.numbers[row]}: {shown(lines.texts[row].as_py())} has fewer "
            f"than the {usual} fields of the other lines"
        ),
    )
    whole[0] &= role_of(lines.fields[0].as_py()[-1]) != "score"
    if not whole.any():
        raise InputError(f"{text.name} has no rows of data.")
    last = pc.replace_substring_regex(lines.texts.filter(whole), r"^.*[\s\p{Z}]", "")
    place = listed(text.name, "line", lines.numbers[whole])
    return RawTable(text.name, "impostors", {"score": last}, place, rejects, text.notices)


def layout_hint(text: Text) -> str | None:
    """A sentence on the layout that a file looks like, if it has no header and looks like one."""
    lines = text.first_lines(_LINES_SNIFFED)
    rows = [line.split() for line in lines if line.strip() and line[0] != "#"]
    words = re.split(r"[\s,;|]+", " ".join(line[:200] for line in lines))
    # The word target names a column, but is also a value in trials.
    if not rows or any(role_of(word) and word.lower() != "target" for word in words):
        return None

    def fits(shape: Shape) -> bool:
        return shape.fits(rows[0]) and sum(map(shape.fits, rows)) >= 0.8 * len(rows)

    if len(rows[0]) == 1 and fits(Shape("score")):
        return (
            "Add a first line such as score, prediction or label. If it is a list of genuine scores, "
            "give the others with --impostors."
        )
    for name, layout in LAYOUTS.items():
        for shape in filter(fits, layout.keys):
            return (
                f"It looks like {name} labels ({shape.written}): give the scores as the file, "
                f"with --format {name} and this one as --labels-file."
            )
    shapes = [(name, shape) for name, layout in LAYOUTS.items() for shape in layout.shapes if fits(shape)]
    if not shapes:
        return None
    name, shape = max(shapes, key=lambda found: "label" in found[1].fields)
    keys = "" if {"label", "claimed"} & {*shape.fields} else " and the labels with --labels-file"
    return f"It looks like the {name} layout ({shape.written}): add --format {name}{keys}."
