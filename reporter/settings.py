"""The settings file, `reporter.toml`. Flags beat the environment, which beats the file."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field
from msgspec.structs import asdict, replace

from reporter.errors import InputError, as_argument, suggest
from reporter.model.checks import several
from reporter.model.connection_strings import is_connection_string
from reporter.model.run import Direction
from reporter.options import FILE, GATE, RECORD, Option, converted

FILE_NAME = "reporter.toml"


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Branding(_Table, frozen=True):
    name: str | None = None
    logo: str | None = None
    accent: Annotated[str, Meta(pattern=r"\A#[0-9a-fA-F]{6}\Z")] = "#1c5cab"


class EmailSettings(_Table, frozen=True):
    """The table [email]. Passwords and tokens come from the environment alone."""

    host: str | None = None
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    user: str | None = None
    sender: str | None = field(default=None, name="from")
    security: Literal["starttls", "ssl", "none"] | None = None
    ca_file: str | None = None
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 30.0
    attempts: Annotated[int, Meta(ge=1, le=10)] = 3
    retry_wait: Annotated[float, Meta(ge=0, le=3600)] = 2.0
    lists: dict[str, tuple[str, ...]] = {}


def _defaults(name: str, options: Mapping[str, Option]) -> type[Struct]:
    """A table with a key for each option that may have a default, named as its Python keyword is."""
    keys = [(key, option.kind.in_toml | None, None) for key, option in options.items() if option.setting]
    return msgspec.defstruct(name, keys, bases=(_Table,))


if TYPE_CHECKING:
    GateSettings = _Table
    _RecordSettings = _Table
else:
    GateSettings, _RecordSettings = _defaults("GateSettings", GATE), _defaults("RecordSettings", RECORD)


class ExperimentSettings(_RecordSettings, frozen=True):
    metric: str | None = None
    vocabulary: str | None = None
    cost_unit: str | None = None
    recipients: tuple[str, ...] = ()
    mlflow_units: dict[str, Literal["fraction", "percent"]] = field(default_factory=dict)
    check: GateSettings = GateSettings()

    def record_defaults(self) -> dict[str, Any]:
        return converted({key: value for key, value in asdict(self).items() if key in RECORD}, RECORD)

    @property
    def targets(self) -> tuple[str, ...]:
        """The team's specification: the rules that its gate requires."""
        return several(self.gate_defaults().get("require"))

    def gate_defaults(self) -> dict[str, Any]:
        return converted(asdict(self.check), GATE)


class Settings(_Table, frozen=True):
    archive: str | None = None
    language: str = "en"
    vocabulary: str | None = None
    cost_unit: str | None = None
    names: dict[str, str | dict[str, str]] = {}
    templates: str | None = None
    paper: Literal["A4", "Letter"] = "A4"
    det_axes: bool = False
    branding: Branding = Branding()
    email: EmailSettings = EmailSettings()
    values: dict[str, Direction] = {}
    experiments: dict[str, ExperimentSettings] = {}

    def experiment(self, name: str) -> ExperimentSettings:
        return self.experiments.get(name, ExperimentSettings())

    def archive_location(self, given: str | os.PathLike[str] | None) -> str:
        if given is not None:
            return os.fspath(given)
        return os.environ.get("REPORTER_ARCHIVE") or self.archive or "reporter.db"


def load_settings() -> Settings:
    """The settings file of the working directory or the nearest folder above it; else the defaults."""
    path = _nearest_file()
    return _anchored(_read(path), path.parent) if path else Settings()


def _nearest_file() -> Path | None:
    here = Path.cwd()
    return next((path for folder in (here, *here.parents) if (path := folder / FILE_NAME).is_file()), None)


@contextmanager
def naming_the_file(experiment: str | None = None) -> Iterator[None]:
    """Adds the file and table to an error about a setting, as the user did not type that value."""
    try:
        yield
    except InputError as error:
        table = f", [experiments.{as_argument(experiment)}]" if experiment else ""
        raise InputError(f"{_nearest_file() or FILE_NAME}{table}: {error}") from None


def _read(path: Path) -> Settings:
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8. Save it again in that encoding.") from None
    except (tomllib.TOMLDecodeError, OSError) as error:
        raise InputError(f"{path}: {error}") from None
    # msgspec does not say under which key of a table it found a fault, so each experiment is tried alone.
    experiments = written.get("experiments")
    for name, table in experiments.items() if isinstance(experiments, dict) else ():
        _converted({"experiments": {name: table}}, path, name)
    return _converted(written, path)


def _converted(written: dict[str, Any], path: Path, experiment: str = "NAME") -> Settings:
    try:
        return msgspec.convert(written, Settings)
    except msgspec.ValidationError as error:
        problem = _explained(str(error)).replace("experiments[...]", f"experiments.{as_argument(experiment)}")
        raise InputError(f"{path}: {problem}") from None


def _explained(problem: str) -> str:
    unknown = re.match(r"Object contains unknown field `(.*?)`(?: - at `\$\.(.*)`)?$", problem)
    if "`$.values" in problem:
        return '[values] gives each name "higher" or "lower", as in "latency.p95" = "lower".'
    if "`$.names" in problem:
        return '[names] gives each name a text, as in noise = "Background". A name with a dot needs quotes.'
    if not unknown:
        return problem.replace("$.", "")
    key, table = unknown[1], unknown[2] or ""
    if key in ("password", "token", "token_command"):
        secret = key.replace("_", " ")
        return f"a {secret} does not belong in this file. Remove it and set REPORTER_SMTP_{key.upper()}."
    tables: dict[str, type[Struct]] = {
        "": Settings,
        "branding": Branding,
        "email": EmailSettings,
        "experiments[...]": ExperimentSettings,
        "experiments[...].check": GateSettings,
    }
    known = tables[table].__struct_encode_fields__
    return f"unknown key {key!r}{f' in [{table}]' if table else ''}. {suggest(key, known)}"


def _anchored(settings: Settings, folder: Path) -> Settings:
    """The settings with their paths counted from the file's folder, wherever the command runs."""

    def anchor(path: str | None) -> str | None:
        return path if path is None or "://" in path else str(folder / Path(path).expanduser())

    files = [key for key, option in RECORD.items() if option.kind is FILE and option.setting]
    return replace(
        settings,
        archive=settings.archive
        if is_connection_string(settings.archive or "", folder)
        else anchor(settings.archive),
        templates=anchor(settings.templates),
        branding=replace(settings.branding, logo=anchor(settings.branding.logo)),
        email=replace(settings.email, ca_file=anchor(settings.email.ca_file)),
        experiments={
            name: replace(experiment, **{key: anchor(getattr(experiment, key)) for key in files})
            for name, experiment in settings.experiments.items()
        },
    )
