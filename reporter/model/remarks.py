"""What users write about a run: its parameters, tags, note and the reasons for its amendments."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

from reporter.masking import MASK, is_secret, masked_text
from reporter.model.amendment import Alteration, Amendment
from reporter.model.run import Run


def without_secrets(run: Run) -> Run:
    """The run with its secrets masked. The store does this as it writes, and as it reads older runs."""
    return replace(
        run,
        params={name: _masked(name, value) for name, value in run.params.items()},
        tags=tuple(dict.fromkeys(map(masked_tag, run.tags))),
        note=run.note and masked_text(run.note),
        dataset=run.dataset and masked_text(run.dataset),
        amendments=tuple(map(_masked_amendment, run.amendments)),
    )


def masked_tag(tag: str) -> str:
    name, equals, value = tag.partition("=")
    return f"{name}={MASK}" if equals and is_secret(name, value) else masked_text(tag)


@lru_cache(4096, typed=True)
def _masked(name: str, value: Any) -> Any:
    if is_secret(name, value):
        return MASK
    return masked_text(value) if isinstance(value, str) else value


def _masked_amendment(amendment: Amendment) -> Amendment:
    changed = (
        replace(each, before=_masked(each.what, each.before), after=_masked(each.what, each.after))
        for each in amendment.changed
    )
    return replace(amendment, reason=amendment.reason and masked_text(amendment.reason), changed=(*changed,))


def with_remarks_amended(run: Run, amendment: Amendment, amended: Run) -> Run:
    """The run with the amendment's change to the note and tags. `amended` is a version that has had it."""
    for each in amendment.changed:
        if each.what == "note":
            run = replace(run, note=amended.note)
        elif each.what == "tags":
            run = _retagged(run, each, amended)
    return run


def with_remarks_restored(run: Run, amendment: Amendment, earlier: Run) -> Run:
    """The run less the amendment's change to the note and tags. What `edit` has changed since stays."""
    for each in amendment.changed:
        if each.what == "note" and (run.note or None) == (each.after or None):
            run = replace(run, note=earlier.note)
        elif each.what == "tags":
            run = _retagged(run, Alteration("tags", each.after, each.before), earlier)
    return run


def _retagged(run: Run, change: Alteration, other: Run) -> Run:
    """The run with a change of tags applied.

    An amendment has the tags joined by commas, which a tag may hold too, so known tags are looked for.
    """
    known = sorted({*run.tags, *other.tags}, key=len, reverse=True)
    tag = re.compile(rf"(?:^|, )({'|'.join(map(re.escape, known))})(?=, |$)")
    before, after = (tag.findall(str(joined)) if joined else [] for joined in (change.before, change.after))
    tags = [each for each in run.tags if each in after or each not in before]
    tags += [each for each in after if each and each not in before]
    return replace(run, tags=tuple(dict.fromkeys(each for each in (*other.tags, *tags) if each in tags)))
