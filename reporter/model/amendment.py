"""A correction made to a run after it was recorded."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

Setting = str | int | float | bool | None
# The alteration by which another recording took the run's place.
REPLACED = "replaced"


@dataclass(frozen=True)
class Alteration:
    """One thing that an amendment changed.

    `what` is the keyword of an option, `param.NAME`, `value.NAME`, or a part of the samples.
    Where samples changed, `samples` says how many, and `after` where their new values came from.
    """

    what: str
    before: Setting = None
    after: Setting = None
    samples: int | None = None


@dataclass(frozen=True)
class Amendment:
    at: datetime
    reason: str | None
    changed: tuple[Alteration, ...]

    def alters(self, what: str) -> bool:
        return any(each.what == what for each in self.changed)


def alterations(before: Mapping[str, Setting], after: Mapping[str, Setting]) -> list[Alteration]:
    pairs = {what: (before.get(what), after.get(what)) for what in {**before, **after}}
    return [Alteration(what, old, new) for what, (old, new) in pairs.items() if str(old) != str(new)]
