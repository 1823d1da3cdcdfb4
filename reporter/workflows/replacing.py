"""`record --replace`: a new recording takes the place of the run of its name, as an amendment."""

from dataclasses import replace

from reporter.errors import InputError
from reporter.model.amendment import REPLACED, Alteration, Amendment, alterations
from reporter.model.checks import several
from reporter.model.remarks import without_secrets
from reporter.model.run import Run
from reporter.store.store import Store
from reporter.workflows.amending import settings_of


def run_in_the_way(store: Store, offered: Run) -> Run | None:
    """The run that has this name, if it has other data or settings."""
    try:
        held = store.find(offered.path)
    except InputError:
        return None
    return None if held.identity == offered.identity else held


def replacement(held: Run, offered: Run) -> Run:
    """The next version of `held`. It keeps the tags, and the note unless it brings one."""
    if offered.is_reported and not held.is_reported:
        raise InputError(
            f"--replace: {held.path} has samples, and figures alone cannot take their place. "
            "Give another --name, or add the figures with `reporter amend`."
        )
    new = without_secrets(
        replace(offered, tags=several((*held.tags, *offered.tags)), note=offered.note or held.note)
    )
    changed = (each for each in alterations(settings_of(held), settings_of(new)) if each.what != "date")
    amendment = Amendment(offered.recorded_at, None, (Alteration(REPLACED), *changed))
    return replace(new, amendments=(*held.amendments, amendment))
