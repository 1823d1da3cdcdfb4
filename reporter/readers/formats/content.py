"""Opening a file or standard input, unpacking it within the limits, and telling what kind it is."""

import gzip
import hashlib
import io
import os
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from reporter.errors import InputError
from reporter.readers import limits
from reporter.readers.formats.lines import count_byte
from reporter.readers.table import Progress

_BLOCK = 2**20
_KINDS = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx"}
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password. Save it as .xlsx or CSV",
    b"\x93NUMPY": "a NumPy array. Save the arrays together, as in np.savez(file, label=..., score=...)",
    b"\x80\x04\x95": "a pickle, which is never loaded. Save it as CSV or Parquet",
    b"\x80\x05\x95": "a pickle, which is never loaded. Save it as CSV or Parquet",
    b"ARROW1": "a Feather file. Save it as CSV or Parquet",
    b"SQLite format 3": "a database. To use an archive, give it with --archive",
    b"%PDF-": "a PDF. Give a table of labels and predictions",
    b"\x1f\x8b": "packed twice. Unpack it first",
    b"BZh9": "packed with bzip2. Unpack it first, or use gzip",
    b"\xfd7zXZ": "packed with xz. Unpack it first, or use gzip",
    b"\x28\xb5\x2f\xfd": "packed with zstd. Unpack it first, or use gzip",
}


@dataclass(frozen=True)
class Content:
    """An open file, unpacked. `kind` is parquet, xlsx, npz or text; `sha256` is of the bytes as given."""

    name: str
    stream: BinaryIO
    kind: str
    sha256: str


def located(path: str | os.PathLike[str]) -> Path:
    # Not just any tilde: Excel's lock files are named ~$book.xlsx.
    return Path(path).expanduser() if Path(path).parts[:1] == ("~",) else Path(path)


def shown_name(path: str | os.PathLike[str]) -> str:
    return os.fsdecode(path).encode(errors="replace").decode()


@contextmanager
def open_content(path: str | os.PathLike[str], progress: Progress) -> Iterator[Content]:
    is_piped = os.fspath(path) == "-"
    name = "stdin" if is_piped else shown_name(path)
    try:
        if is_piped:
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError("Nothing is piped to standard input. Give the name of a file.")
            yield _content(name, _drain(name, sys.stdin.buffer, progress), progress)
            return
        with located(path).open("rb") as file:
            status = os.fstat(file.fileno())
            limits.UNPACKED_BYTES.check(status.st_size, name)
            yield _content(
                name, file if stat.S_ISREG(status.st_mode) else _drain(name, file, progress), progress
            )
    except FileNotFoundError as error:
        raise InputError(f"Cannot read {name}: there is no such file.") from error
    except IsADirectoryError as error:
        raise InputError(f"{name} is a folder. Give the name of a file.") from error
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error


def _content(name: str, stream: BinaryIO, progress: Progress) -> Content:
    digest, sizes = hashlib.sha256(), _SizeCheck(name)
    while block := stream.read(_BLOCK):
        digest.update(block)
        sizes.add(block)
    if _start(stream).startswith(b"\x1f\x8b"):
        stream = _unpack(name, stream, progress)
    start = _start(stream)
    for magic, what in _UNREADABLE.items():
        if start.startswith(magic):
            raise InputError(f"{name} is {what}.")
    return Content(name, stream, _kind(start), digest.hexdigest())


def _kind(start: bytes) -> str:
    kind = _KINDS.get(start[:4], "text")
    # Both are zip files, which open with the name of their first member.
    first_member = start[30 : 30 + int.from_bytes(start[26:28], "little")]
    return "npz" if kind == "xlsx" and first_member.endswith(b".npy") else kind


def _start(stream: BinaryIO) -> bytes:
    stream.seek(0)
    start = stream.read(512)
    stream.seek(0)
    return start


def _drain(name: str, pipe: BinaryIO, progress: Progress) -> BinaryIO:
    held, sizes = io.BytesIO(), _SizeCheck(name)
    while block := pipe.read(_BLOCK):
        sizes.add(block)
        held.write(block)
        progress(sizes.size, None)
    held.seek(0)
    return held


def _unpack(name: str, packed: BinaryIO, progress: Progress) -> BinaryIO:
    """Unpacks gzip.

    Measures the whole before keeping any of it: a small file can unpack to more than memory holds.
    """
    sizes = _SizeCheck(name)
    try:
        with gzip.GzipFile(fileobj=packed) as unpacked:
            while block := unpacked.read(_BLOCK):
                sizes.add(block)
                progress(sizes.size, None)
                # Touches no memory, but fails as soon as the whole could not be held.
                np.empty(sizes.size, np.uint8)
            unpacked.seek(0)
            return io.BytesIO(unpacked.read(sizes.size))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged or incomplete gzip file ({error}). Copy it again.") from error


class _SizeCheck:
    """Holds a stream of blocks to the limits."""

    def __init__(self, name: str) -> None:
        self.size = 0
        self._name = name
        self._lines = self._line_bytes = 0
        self._has_rows_as_lines = True
        self._is_text = True

    def add(self, block: bytes) -> None:
        if not self.size:
            self._is_text = not block.startswith((*_KINDS, *_UNREADABLE))
            opening = block[:64].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")
            self._has_rows_as_lines = not opening.startswith((b"[", b"{"))
        self.size += len(block)
        limits.UNPACKED_BYTES.check(self.size, self._name)
        if not self._is_text:
            return
        lines = count_byte(block, b"\n") or count_byte(block, b"\r")
        self._lines += lines
        # The header and a few title rows are no samples.
        limits.ROWS.check(self._lines - 100, self._name)
        # A JSON document may be one long line, but its values still end.
        ends = lines or (not self._has_rows_as_lines and b"," in block)
        self._line_bytes = 0 if ends else self._line_bytes + len(block)
        limits.LINE_BYTES.check(self._line_bytes, f"{self._name}, line {self._lines + 1},")
