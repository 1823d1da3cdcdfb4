"""The answer to "Ship it?", and its five checks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from reporter.analysis.judgement.blockers import BLOCKERS, CheckName, Objection
from reporter.analysis.rules import Outcome


@dataclass(frozen=True)
class ShipDecision:
    """The answer to "Ship it?".

    `targets` has the outcome of each of the team's rules. The checks in `unasked` have no answer.
    """

    objections: tuple[Objection, ...]
    tries: int = 1
    targets: tuple[Outcome, ...] = ()
    unasked: tuple[CheckName, ...] = ()

    @classmethod
    def of(
        cls,
        objections: Iterable[Objection],
        tries: int = 1,
        targets: Sequence[Outcome] = (),
        unasked: Sequence[CheckName] = (),
    ) -> "ShipDecision":
        """A decision with the first objection of each code, in the order of the checks."""
        first: dict[str, Objection] = {}
        for objection in objections:
            first.setdefault(objection.code, objection)
        ordered = sorted(first.values(), key=lambda objection: list(BLOCKERS).index(objection.code))
        return cls(tuple(ordered), tries, tuple(targets), tuple(unasked))

    @property
    def recommended(self) -> bool:
        return not (self.objections or self.unasked)

    @property
    def blockers(self) -> list[str]:
        return [objection.code for objection in self.objections]

    def against(self, check: CheckName) -> list[Objection]:
        return [objection for objection in self.objections if objection.blocker.check == check]

    def holds(self, check: CheckName) -> bool | None:
        if self.against(check):
            return False
        return None if check in self.unasked or (check == "targets" and not self.targets) else True

    @property
    def shows_a_gain(self) -> bool:
        """Whether the candidate is truly better overall, whatever else holds it back."""
        return all(self.holds(check) for check in ("sound", "like_for_like", "better"))
