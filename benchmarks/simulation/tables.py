"""The scoreboard as Markdown tables, and the targets that it is held to."""

import math
import sys
import time
import zlib
from collections.abc import Callable, Sequence

import numpy as np

from benchmarks.simulation.scoreboard import Finding, Scoreboard, Study

_COVERAGE, _FALSE_ALARMS, _POWER = 0.93, 0.05, 0.90
_TARGETS = dict.fromkeys(("run", "delta", "change"), _COVERAGE) | dict.fromkeys(
    ("different", "gate"), _FALSE_ALARMS
)
# For each question: its column's title, and which of a data set's findings stands for them all.
_COLUMNS: dict[str, tuple[str, Callable[..., Finding]]] = {
    "run": ("one run", min),
    "delta": ("deltas", min),
    "change": ("class or slice", min),
    "different": ("called different", max),
    "gate": ("gate fails", max),
    "ignored": ("called different, sampling ignored", max),
    "withheld": ("no interval", max),
}


def run_studies(studies: Sequence[Study], trials: int, seed: int) -> tuple[str, bool]:
    board = Scoreboard()
    for study in studies:
        # A stream for each data set, so that one run alone gives the figures that it has among all.
        study.run(board, trials, np.random.default_rng([seed, zlib.crc32(study.name.encode())]))
        print(f"{study.name}: done after {time.process_time():.0f} CPU seconds", file=sys.stderr)
    return tables(board, trials), not misses(board, trials)


def shortfall(board: Scoreboard, finding: Finding, trials: int) -> float:
    """How far a finding lies on the wrong side of its target, in standard errors of the simulation."""
    is_targeted_power = finding.question == "power" and finding.cell.pairing == "correlation 0.8"
    target = _POWER if is_targeted_power else _TARGETS.get(finding.question)
    if target is None:
        return -math.inf
    gap = (target - board.share(finding)) * (-1 if target == _FALSE_ALARMS else 1)
    # The classes or slices of one trial are not independent, so they count as one.
    return gap / math.sqrt(target * (1 - target) / min(trials, board.chances[finding]))


def misses(board: Scoreboard, trials: int) -> list[Finding]:
    return [finding for finding in board.chances if shortfall(board, finding, trials) > 2]


def tables(board: Scoreboard, trials: int) -> str:
    return "\n\n".join(filter(None, (_worst(board, trials), _power(board), _beyond_targets(board, trials))))


def _worst(board: Scoreboard, trials: int) -> str:
    """The table of each data set's worst findings.

    A finding that rests on under a fifth of the trials is too noisy to stand for its data set.
    """
    findings = [
        each for each in board.chances if each.question in _COLUMNS and 5 * board.chances[each] >= trials
    ]
    questions = [question for question in _COLUMNS if any(each.question == question for each in findings)]

    def entry(data: str, question: str) -> str:
        found = [each for each in findings if (each.cell.data, each.question) == (data, question)]
        return _percent(board, _COLUMNS[question][1](found, key=board.share)) if found else ""

    names = dict.fromkeys(each.cell.data for each in findings)
    rows = [[data, *(entry(data, question) for question in questions)] for data in names]
    return markdown(
        "Lowest coverage, and most false alarms", ["data", *(_COLUMNS[q][0] for q in questions)], rows
    )


def _power(board: Scoreboard) -> str:
    entries: dict[str, list[str]] = {}
    for each in board.chances:
        if each.question in ("power", "verdict"):
            setting = f"{each.cell.rule} {each.cell.pairing}"
            entries.setdefault(each.cell.data, []).append(f"{setting}: {_percent(board, each)}")
    return markdown(
        "A real change is found", ["data", "%"], [[data, "; ".join(cells)] for data, cells in entries.items()]
    )


def _beyond_targets(board: Scoreboard, trials: int) -> str:
    beyond = [finding for finding in board.chances if shortfall(board, finding, trials) > 0]
    rows = [
        [
            *finding.cell,
            f"{finding.question}: {finding.subject}",
            _percent(board, finding),
            f"{shortfall(board, finding, trials):.1f}",
        ]
        for finding in sorted(beyond, key=lambda finding: -shortfall(board, finding, trials))
    ]
    targeted = sum(shortfall(board, finding, trials) > -math.inf for finding in board.chances)
    title = f"On the wrong side of the target: {len(beyond)} of {targeted:,} findings"
    return (
        markdown(title, ["data", "models", "pairing", "rule", "finding", "%", "standard errors"], rows)
        or title
    )


def _percent(board: Scoreboard, finding: Finding) -> str:
    return f"{100 * board.share(finding):.1f}"


def markdown(title: str, header: list[str], rows: list[list[str]]) -> str:
    lines = (f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))
    return f"### {title}\n\n" + "\n".join(lines) if rows else ""
