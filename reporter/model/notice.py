"""Warnings as data. The translation catalogues hold their sentences, under `notice.CODE`."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Notice:
    """A warning. `run` names the run that it is about, in a report on several."""

    code: str
    details: dict[str, str | int | float] = field(default_factory=dict)
    run: str | None = None
