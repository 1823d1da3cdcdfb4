"""`record --replace`: a new recording takes the place of the run of its name, as an amendment."""

from dataclasses import replace

from reporter.analysis.judgement.corrections import changes_to_test_set
from reporter.errors import InputError
from reporter.model.amendment import REPLACED, Alteration, Amendment, alterations
from reporter.model.checks import several
from reporter.model.remarks import without_secrets
from reporter.model.run import Run
from reporter.model.samples import Samples
from reporter.store.store import Store
from reporter.workflows.amending import settings_of


def run_in_the_way(store: Store, offered: Run) -> Run | None:
    """The run that has this name, if it has other data or settings."""
    try:
        held = store.find(offered.path)
    except InputError:
        return None
    return None if held.identity == offered.identity else held


def replacement(store: Store, held: Run, offered: Run, samples: Samples | None) -> Run:
    """The next version of `held`. It keeps the tags, and the note unless it brings one."""
    if offered.is_reported and not held.is_reported:
        raise InputError(
            f"--replace: {held.path} has samples, and figures alone cannot take their place. "
            "Give another --name, or add the figures with `reporter amend`."
        )
    new = without_secrets(
        replace(offered, tags=several((*held.tags, *offered.tags)), note=offered.note or held.note)
    )
    changed = [each for each in alterations(settings_of(held), settings_of(new)) if each.what != "date"]
    if samples is not None and not held.is_reported and held.test_set != offered.test_set:
        changed += changes_to_test_set(held, offered, store.samples(held), samples)
    amendment = Amendment(offered.recorded_at, None, (Alteration(REPLACED), *changed))
    return replace(new, amendments=(*held.amendments, amendment))
