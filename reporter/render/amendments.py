"""An amendment in words."""

from reporter.model.amendment import REPLACED, Alteration, Amendment, Setting
from reporter.render.catalogue import Catalogue
from reporter.render.text import shortened

_MOST_ALTERATIONS = 8


def amendment_fields(amendment: Amendment, words: Catalogue) -> dict[str, str]:
    """The fields of an amendment's notice: when, what and why."""
    told = words.first([_alteration(each, words) for each in amendment.changed], _MOST_ALTERATIONS)
    reason = shortened(" ".join((amendment.reason or "").split()), 400)
    stop = "" if reason.endswith(tuple(".!?。！？")) else words("join.stop")
    return {
        "date": amendment.at.strftime("%Y-%m-%d"),
        "changes": words("join.clauses").join(told),
        "why": words("amendment.reason", reason=reason + stop) if reason else words("amendment.no_reason"),
    }


def _alteration(each: Alteration, words: Catalogue) -> str:
    if each.what == REPLACED:
        return words("amendment.replaced")
    before, after = _quoted(each.before), _quoted(each.after)
    is_told_in_full = each.samples is not None or each.before is not None or each.after is not None
    if is_told_in_full and f"amendment.samples.{each.what}" in words.entries:
        text = words(f"amendment.samples.{each.what}", count=each.samples, before=before, after=after)
        return words("join.aside", text=text, aside=after) if each.samples and after else text
    if not is_told_in_full:
        form = "differs"
    elif isinstance(each.before, bool) and isinstance(each.after, bool):
        form = "on" if each.after else "off"
    else:
        form = "set" if each.before is None else "removed" if each.after is None else "changed"
    return words(f"amendment.{form}", what=_name(each.what, words), before=before, after=after)


def _name(what: str, words: Catalogue) -> str:
    family, _, name = what.partition(".")
    if family in ("param", "value"):
        return words(f"amendment.what.{family}", name=shortened(name))
    return words.entries.get(f"amendment.what.{what}", what)


def _quoted(value: Setting) -> str:
    return "" if value is None else shortened(str(value), 80)
