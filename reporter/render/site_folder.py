"""A site's folder. Its manifest lists the files that a build wrote, and a build touches no others."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from reporter.errors import ArchiveError, GoneError, InputError
from reporter.files import write_whole

_MANIFEST = ".reporter-site.json"


@dataclass(frozen=True)
class Content:
    """A rendered page. `write_attachment` writes the file that it offers, if it has one."""

    html: str
    write_attachment: Callable[[Path], None] | None = None


@dataclass(frozen=True)
class Page:
    """A page of the site, not yet rendered.

    `stamp` changes whenever the content would, so an unchanged page is never rendered.
    `attachment` is the path kept for a file that is written and removed with the page.
    """

    path: str
    stamp: str
    render: Callable[[], Content]
    attachment: str | None = None

    @property
    def paths(self) -> list[str]:
        return [self.path, self.attachment] if self.attachment else [self.path]


@dataclass(frozen=True)
class SiteUpdate:
    """What a build did. `passed_over` counts the pages whose run was deleted meanwhile."""

    index: Path
    written: int
    unchanged: int
    removed: int
    passed_over: int


def update_folder(folder: Path, pages: Sequence[Page]) -> SiteUpdate:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder for the site.")
    stamps = _read_manifest(folder)
    paths = [path for page in pages for path in page.paths]
    for path in paths:
        if path not in stamps and (folder / path).exists():
            raise InputError(
                f"{folder / path} exists and was not written by `reporter site`. "
                "Move it, or give another folder."
            )
    due = [
        page
        for page in pages
        if stamps.get(page.path) != page.stamp
        or not all((folder / path).is_file() for path in page.paths if path in stamps)
    ]
    gone = stamps.keys() - paths
    damage: dict[str, None] = {}
    passed_over = 0
    if due or gone:
        # Pages are claimed before they are written, so that a build that is cut short can be run again.
        stamps |= {path: "" for page in due for path in page.paths}
        _write_manifest(folder, stamps)
        try:
            for page in due:
                try:
                    _write_page(folder, page, stamps)
                except GoneError:
                    passed_over += 1
                except ArchiveError as error:
                    damage[str(error)] = None
            for path in gone:
                _remove(folder, path)
                del stamps[path]
        finally:
            _write_manifest(folder, stamps)
    if damage:
        raise ArchiveError("\n".join(("The site was built without the pages of damaged runs.", *damage)))
    removed = sum(path.endswith(".html") for path in gone)
    return SiteUpdate(
        folder / "index.html", len(due) - passed_over, len(pages) - len(due), removed, passed_over
    )


def _write_page(folder: Path, page: Page, stamps: dict[str, str]) -> None:
    content = page.render()
    if page.attachment and content.write_attachment:
        content.write_attachment(folder / page.attachment)
    elif page.attachment:
        _remove(folder, page.attachment)
        del stamps[page.attachment]
    target, html = folder / page.path, content.html.encode()
    if not target.is_file() or target.read_bytes() != html:
        write_whole(target, html)
    stamps[page.path] = page.stamp


def _read_manifest(folder: Path) -> dict[str, str]:
    try:
        stamps = msgspec.json.decode((folder / _MANIFEST).read_bytes(), type=dict[str, str])
    except FileNotFoundError:
        return {}
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(
            f"Cannot read {folder / _MANIFEST}: {error}. Build the site in an empty folder."
        ) from error
    root = folder.resolve()
    return {
        path: stamp
        for path, stamp in stamps.items()
        if path.endswith((".html", ".csv")) and (root / path).resolve().is_relative_to(root)
    }


def _write_manifest(folder: Path, stamps: dict[str, str]) -> None:
    write_whole(folder / _MANIFEST, json.dumps(stamps, indent=0, sort_keys=True).encode())


def _remove(folder: Path, path: str) -> None:
    (folder / path).unlink(missing_ok=True)
    with suppress(OSError):  # a folder that still holds something stays
        for parent in Path(path).parents[:-1]:
            (folder / parent).rmdir()
