"""The options of `check`."""

from dataclasses import dataclass

from reporter.options.declaring import (
    AMOUNTS,
    SWITCH,
    TEXT,
    TEXTS,
    TOGGLE,
    option,
    table_of,
)


@dataclass(frozen=True, kw_only=True)
class GateOptions:
    require: tuple[str, ...] = option(
        "--require RULE", TEXTS, 'Such as "far <= 1%", "recall[noise=*] >= 0.9" or "f1[class=pear] > 0.8".'
    )
    baseline: str | None = option(
        "--baseline RUN", TEXT, "Also fail if it is worse than this run, overall or anywhere."
    )
    tolerate: tuple[str, ...] = option(
        "--tolerate METRIC=AMOUNT", AMOUNTS, "It may be at most this much worse than the baseline."
    )
    search: bool | None = option(
        "--search", TOGGLE, "Fail on a regression that a search of the kept columns finds (on)."
    )
    allow_regressions: bool = option(
        "--allow-regressions", SWITCH, "Pass although a class or slice got worse."
    )
    allow_different_samples: bool = option(
        "--allow-different-samples",
        SWITCH,
        "Pass although its samples are not those of the baseline, or of earlier runs.",
    )


GATE = table_of(GateOptions)
