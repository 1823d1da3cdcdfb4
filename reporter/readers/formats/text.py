"""Bytes in any usual encoding, with any line ends, as UTF-8 with line feeds."""

import codecs
import re
from dataclasses import dataclass

import pyarrow as pa

from reporter.errors import InputError
from reporter.model.notice import Notice
from reporter.readers.formats.content import Content

# With more to choose from, short files are often misread. Any other encoding must be named.
_USUAL_ENCODINGS = ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "cp1252"]
# The library refuses a reading that looks this garbled. Rare Chinese characters alone score 0.2.
_MOST_MESS = 0.21


@dataclass(frozen=True)
class Text:
    name: str
    data: bytes
    notices: tuple[Notice, ...] = ()

    def first_lines(self, count: int) -> list[str]:
        end = 0
        for _ in range(count):
            end = self.data.find(b"\n", end) + 1 or len(self.data)
        return self.data[:end].decode().removesuffix("\n").split("\n")


def decode(content: Content, encoding: str | None) -> Text:
    name, data, notices = content.name, content.stream.read(), []
    if encoding is not None:
        data = _transcode(name, data, encoding)
    # UTF-8 is the default and never a guess: the library takes some valid UTF-8 for GBK or Windows-1252.
    elif b"\0" in data or not _is_utf8(data):
        from charset_normalizer import from_bytes

        # A table is not prose, so how much it resembles a language says nothing.
        found = from_bytes(
            data, cp_isolation=_USUAL_ENCODINGS, threshold=_MOST_MESS, language_threshold=1
        ).best()
        if found is None:
            raise InputError(
                f"{name} is not valid UTF-8, and its encoding is unclear. Name it with --encoding, such as "
                "gb18030, cp1252, big5 or utf-16-le. If it is damaged UTF-8, --encoding utf-8 shows the line."
            )
        data = str(found).encode()
        if not found.bom:
            file, guess = re.split(r"[/\\]", name)[-1], found.encoding.replace("cp", "windows-")
            notices.append(Notice("encoding_guessed", {"file": file, "encoding": guess.replace("_", "-")}))
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # Files that were joined end to end have a mark at the start of each part.
    if b"\xef" in data:
        data = data.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
    data = data.removesuffix(b"\x1a")
    if (nul := data.find(b"\0")) >= 0:
        line = data.count(b"\n", 0, nul) + 1
        raise InputError(
            f"{name}, line {line}, has a zero byte: the file is damaged, or is not a table. "
            "If it is text, name its encoding with --encoding."
        )
    if not data or data.isspace():
        raise InputError(f"{name} is empty.")
    return Text(name, data, tuple(notices))


def _is_utf8(data: bytes) -> bool:
    if data.isascii():  # spares a copy
        return True
    try:
        pa.array([data], pa.large_binary()).cast(pa.large_string())
    except pa.ArrowInvalid:
        return False
    return True


def _transcode(name: str, data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except LookupError as error:
        raise InputError(
            f"--encoding {encoding!r} is unknown. Try utf-8, utf-16, gb18030 or cp1252."
        ) from error
    except UnicodeDecodeError as error:
        line = len(re.findall(r"\r\n?|\n", data[: error.start].decode(encoding, "replace"))) + 1
        raise InputError(
            f"{name}, line {line}: the bytes {data[error.start : error.end].hex(' ')} are not {encoding}. "
            "The file is damaged, mixes encodings, or needs another --encoding, such as gb18030 or cp1252."
        ) from error
    except ValueError as error:
        raise InputError(f"{name} cannot be read with --encoding {encoding}: {error}.") from error
