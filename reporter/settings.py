"""The settings file, `reporter.toml`. Flags beat the environment, which beats the file."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, field
from msgspec.structs import replace

from reporter.errors import InputError, suggest

FILE_NAME = "reporter.toml"


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Branding(_Table, frozen=True):
    name: str | None = None
    logo: str | None = None
    accent: Annotated[str, Meta(pattern=r"\A#[0-9a-fA-F]{6}\Z")] = "#1c5cab"


class EmailSettings(_Table, frozen=True):
    """The password is not here: it comes from the environment alone."""

    host: str | None = None
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    user: str | None = None
    sender: str | None = field(default=None, name="from")
    security: Literal["starttls", "ssl", "none"] = "starttls"
    ca_file: str | None = None
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 30.0
    attempts: Annotated[int, Meta(ge=1, le=10)] = 3
    retry_wait: Annotated[float, Meta(ge=0, le=3600)] = 2.0
    lists: dict[str, tuple[str, ...]] = {}


class GateSettings(_Table, frozen=True):
    baseline: str | None = None
    require: tuple[str, ...] = ()
    tolerate: dict[str, float | str] = {}
    allow_regressions: bool = False
    allow_different_samples: bool = False


class ExperimentSettings(_Table, frozen=True):
    """Defaults for one experiment. Those for `record` carry the names of its Python keywords."""

    label: str | None = None
    prediction: str | None = None
    score: str | None = None
    ids: tuple[str, ...] | None = None
    no_id: bool | None = None
    duration: str | None = None
    positive: str | int | bool | None = None
    lower_is_positive: bool | None = None
    threshold: str | float | None = None
    slices: tuple[str, ...] | None = None
    p_target: float | None = None
    negative_hours: float | None = None
    dataset: str | None = None
    labels_file: str | None = None
    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    skip_invalid: bool | None = None
    fold_labels: bool | None = None
    drop: tuple[str, ...] | None = None
    metric: str | None = None
    vocabulary: str | None = None
    recipients: tuple[str, ...] = ()
    check: GateSettings = GateSettings()


class Settings(_Table, frozen=True):
    archive: str | None = None
    language: str = "en"
    vocabulary: str | None = None
    templates: str | None = None
    paper: Literal["A4", "Letter"] = "A4"
    det_axes: bool = False
    branding: Branding = Branding()
    email: EmailSettings = EmailSettings()
    experiments: dict[str, ExperimentSettings] = {}

    def experiment(self, name: str) -> ExperimentSettings:
        return self.experiments.get(name, ExperimentSettings())

    def archive_location(self, given: str | os.PathLike[str] | None) -> str:
        if given is not None:
            return os.fspath(given)
        return os.environ.get("REPORTER_ARCHIVE") or self.archive or "reporter.db"


def load_settings() -> Settings:
    """The settings file of the working directory or the nearest folder above it; else the defaults."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / FILE_NAME).is_file():
            return _anchored(_read(folder / FILE_NAME), folder)
    return Settings()


def _read(path: Path) -> Settings:
    try:
        return msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), Settings)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {_explained(str(error))}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8. Save it again in that encoding.") from None
    except (tomllib.TOMLDecodeError, OSError) as error:
        raise InputError(f"{path}: {error}") from None


def _explained(problem: str) -> str:
    unknown = re.match(r"Object contains unknown field `(.*?)`(?: - at `\$\.(.*)`)?$", problem)
    if not unknown:
        return problem.replace("$.", "")
    key, table = unknown[1], (unknown[2] or "").replace("[...]", ".NAME")
    if key == "password":
        return "a password does not belong in this file. Remove it and set REPORTER_SMTP_PASSWORD."
    tables: dict[str, type[Struct]] = {
        "": Settings,
        "branding": Branding,
        "email": EmailSettings,
        "experiments.NAME": ExperimentSettings,
        "experiments.NAME.check": GateSettings,
    }
    known = tables[table].__struct_encode_fields__
    return f"unknown key {key!r}{f' in [{table}]' if table else ''}. {suggest(key, known)}"


def _anchored(settings: Settings, folder: Path) -> Settings:
    """Paths in the file count from the file's folder, wherever the command runs."""

    def anchor(path: str | None) -> str | None:
        return path if path is None or "://" in path else str(folder / Path(path).expanduser())

    return replace(
        settings,
        archive=anchor(settings.archive),
        templates=anchor(settings.templates),
        branding=replace(settings.branding, logo=anchor(settings.branding.logo)),
        email=replace(settings.email, ca_file=anchor(settings.email.ca_file)),
        experiments={
            name: replace(experiment, labels_file=anchor(experiment.labels_file))
            for name, experiment in settings.experiments.items()
        },
    )
