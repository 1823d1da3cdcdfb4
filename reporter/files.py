"""Writing files so that they appear whole or not at all, under names that are safe everywhere."""

import hashlib
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from reporter.errors import InputError, OutputError

_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` once the block has succeeded."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    partial = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        partial.replace(path)
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)


def file_stem(name: str, *, ascii_only: bool = False) -> str:
    """A file name for a user's text. Text that had to change gets a suffix, so two names never meet."""
    stem = re.sub(r"[^\w.-]+", "-", name, flags=re.ASCII if ascii_only else 0).strip(".-")[:48]
    if stem and stem == name and not _WINDOWS_DEVICES.match(stem):
        return stem
    suffix = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:6]
    return f"{stem.replace('.', '-')}-{suffix}".lstrip("-")


def has_checksum(path: Path, sha256: str | None) -> bool:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == sha256
    except OSError:
        return False
