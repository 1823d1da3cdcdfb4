"""What a page is showing, in words: each option in its address, with a link that takes it away."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from reporter.errors import InputError
from reporter.model.costs import binary_prices
from reporter.model.criteria import ThresholdRule
from reporter.render.text import shortened
from reporter.render.views.served.browsing import threshold_text
from reporter.render.words import Words
from reporter.web.addresses import Address, Links
from reporter.web.choice import TICKS
from reporter.web.parameters import CHOICE, WORDING, Query, ticks_on

# These say which page it is, or how it is laid out, which the page itself makes plain.
_NOT_OPTIONS = {*WORDING, "experiment", "name", "run", "candidate", "fixed", "page", "sort", "format", "at"}


@dataclass(frozen=True)
class ShownOption:
    """One value of the parameter `name`, and the address of the same page `without` it."""

    name: str
    label: str
    text: str
    without: Address


@dataclass(frozen=True)
class Showing:
    """The options that this page `uses`, and those that it only `keeps` for other pages."""

    uses: list[ShownOption]
    keeps: list[ShownOption]
    reset: Address

    def __bool__(self) -> bool:
        return bool(self.uses or self.keeps)


def showing_of(query: Query, links: Links, words: Words) -> Showing:
    route, choice, here = query.route, links.choice, links.here.but(page=None, format=None)
    names = [name for name in here.parameters if _is_option(name, route)]
    showing = Showing([], [], here.but(**dict.fromkeys((*names, ticks_on(route)))))
    for name in names:
        is_used = name not in CHOICE or choice.is_used(name, route)
        (showing.uses if is_used else showing.keeps).extend(_shown(name, query, here, words))
    if choice.ticks:
        text = words("served.ticked", count=len(choice.ticks))
        ticked = ShownOption("ticks", "", text, here.but(**{ticks_on(route): None}))
        (showing.uses if choice.is_used(TICKS, route) else showing.keeps).append(ticked)
    return showing


def _is_option(name: str, route: str) -> bool:
    return route == "rank" if name == "baseline" else name not in (*_NOT_OPTIONS, ticks_on(route))


def label_of(name: str, words: Words) -> str:
    """What a parameter is called on a page. One that has no words of its own goes by its name."""
    return words(f"option.{name}") if f"option.{name}" in words.entries else name


def _shown(name: str, query: Query, here: Address, words: Words) -> Iterator[ShownOption]:
    texts, value = query.texts[name], query.get(name)
    if name == "cost" and (prices := binary_prices(texts)):
        for error, amount in prices.items():
            label, text = label_of(f"cost_{error}", words), shortened(words.with_unit(amount), 80)
            yield ShownOption(name, label, text, here.but(cost=None))  # the two go together
        return
    for text in dict.fromkeys(texts):
        label, without = label_of(name, words), here.but(**{name: [each for each in texts if each != text]})
        if isinstance(value, bool):
            text = "" if value else words("served.off")
        elif name == "metric":
            text = words.name(text)
        elif name == "better":
            text = words(f"served.{value}")
        elif name == "threshold":
            with suppress(InputError):  # a page that does not use it has not checked it
                text = threshold_text(ThresholdRule.parse(value), words)
        yield ShownOption(name, label, shortened(text, 80), without)
