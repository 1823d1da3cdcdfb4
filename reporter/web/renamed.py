"""Old links to runs and experiments that have since been renamed or moved."""

from contextlib import suppress

from reporter.errors import GoneError, InputError
from reporter.store.store import Store
from reporter.web.addresses import Address

RUN_PARAMETERS = "name", "candidate", "run", "baseline", "ticked"


def present_address(old: Address, store: Store) -> Address | None:
    """The same page under today's names, if any has changed. `was` lets that page say so."""
    renamed = {
        text: new
        for name, text in old.fields()
        if name in (*RUN_PARAMETERS, "experiment") and (new := _new_name(name, text, store))
    }
    if not renamed:
        return None
    changes = {
        name: [renamed.get(text, text) for text in old.parameters.get(name, ())]
        for name in (*RUN_PARAMETERS, "experiment")
    }
    return old.but(**changes, was=next(iter(renamed)))


def _new_name(parameter: str, text: str, store: Store) -> str | None:
    if parameter == "experiment":
        return store.renamed_experiment(text)
    with suppress(InputError):  # such as a name that several runs have
        try:
            store.find(text)
        except GoneError:
            return store.renamed_run(text)
    return None
