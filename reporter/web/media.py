"""The recordings and pictures that samples name, from one folder."""

import hashlib
import hmac
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from reporter.errors import InputError
from reporter.web.addresses import Address

# Not SVG, which can hold a script.
TYPES = {
    ".wav": "audio/wav",
    ".flac": "audio/flac",
    ".mp3": "audio/mpeg",
    ".ogg": "audio/ogg",
    ".opus": "audio/ogg",
    ".m4a": "audio/mp4",
    ".aac": "audio/aac",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".png": "image/png",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".avif": "image/avif",
    ".bmp": "image/bmp",
}
_MOST_FOR_A_SAMPLE = 2
_LONGEST_PATH = 1000
_BYTES_IN_A_TOKEN = 65_536


@dataclass(frozen=True)
class Medium:
    """A recording or picture that a sample names. It has no `address` if it is missing from the folder."""

    name: str
    address: Address | None = None

    @property
    def is_audio(self) -> bool:
        return kind_of(self.name) == "audio"


def kind_of(text: str) -> str:
    """`audio` or `image` if the text is the name of such a file, and otherwise empty."""
    return _type_of(text).partition("/")[0] if len(text) <= _LONGEST_PATH else ""


class MediaFolder:
    """The folder of `--media`. A file is served only with its token, which only a page of samples gives."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"--media {folder} is not a folder.")
        self._folder, self._name = folder.resolve(), folder.absolute().name

    def named_by(
        self, sample_id: str | None, cells: Iterable[str], in_columns: Collection[str]
    ) -> list[Medium]:
        """The files of one sample. `in_columns` has the kinds of file that some column of its run names.

        Only an id may lack the suffix, as a cell that says "music" does not mean music.wav. That is a guess,
        so it gives way to a column of file names.
        """
        ids = [] if sample_id is None else sample_id.split("|", 2)
        if sample_id and len(ids) > 1 and self._guessed(sample_id, ()):
            ids = [sample_id]
        named = [self._named(text) for text in (*cells, *ids) if kind_of(text)]
        guessed = [self._guessed(text, in_columns) for text in ids if not kind_of(text)]
        media = {medium.name: medium for medium in (*named, *guessed) if medium}
        return sorted(media.values(), key=lambda medium: medium.address is None)[:_MOST_FOR_A_SAMPLE]

    def file_of(self, name: str, token: str) -> tuple[Path, str] | None:
        """The path and media type of a file, if that is its token."""
        path = self._inside(name)
        if path and (expected := _token_of(path)) and hmac.compare_digest(token.encode(), expected.encode()):
            return path, _type_of(path.name)
        return None

    def _named(self, text: str) -> Medium:
        """The file of this name.

        A path from another machine counts from the folder that is named as ours is.
        """
        written = text.replace("\\", "/")
        for name in (written, f"/{written}".partition(f"/{self._name}/")[2]):
            if (path := self._inside(name)) and (token := _token_of(path)):
                return Medium(name, Address("media").but(file=name, token=token))
        return Medium(text)

    def _guessed(self, stem: str, other_than: Collection[str]) -> Medium | None:
        """The first file that has this name with any suffix, and is of none of these kinds."""
        names = (stem + suffix for suffix in ("", *TYPES, *map(str.upper, TYPES)))
        found = (self._named(name) for name in names if kind_of(name) not in ("", *other_than))
        return next((medium for medium in found if medium.address), None)

    def _inside(self, name: str) -> Path | None:
        with suppress(OSError, ValueError, RuntimeError):
            # By its spelling first, so that the disk is never asked about a place outside.
            written = Path(os.path.normpath(self._folder / name))
            if kind_of(name) and written.is_relative_to(self._folder):
                path = written.resolve(strict=True)
                if path.is_relative_to(self._folder) and _type_of(path.name) and path.is_file():
                    return path
        return None


def _type_of(name: str) -> str:
    return TYPES.get(Path(name).suffix.lower(), "")


def _token_of(path: Path) -> str | None:
    """A hash that takes the file itself to work out. So it cannot be guessed, and it outlasts the server."""
    with suppress(OSError), path.open("rb") as file:
        status = os.fstat(file.fileno())
        facts = repr((path.name, status.st_size, status.st_mtime_ns)).encode()
        return hashlib.sha256(facts + file.read(_BYTES_IN_A_TOKEN)).hexdigest()[:32]
    return None
