"""The scoreboard as Markdown tables, and the targets that it is held to."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable

from benchmarks.simulation.scoreboard import Finding, Scoreboard

_COVERAGE, _FALSE_ALARMS, _POWER = 0.93, 0.05, 0.90
_INTERVALS = {"run": "one run", "delta": "deltas", "change": "changes in a class or slice"}


def shortfall(board: Scoreboard, finding: Finding, trials: int) -> float:
    """How far a finding lies on the wrong side of its target, in standard errors of the simulation."""
    untargeted_power = finding.question == "power" and finding.cell.pairing != "correlation 0.8"
    if untargeted_power or finding.question == "verdict":
        return -math.inf
    target = {"false_alarm": _FALSE_ALARMS, "power": _POWER}.get(finding.question, _COVERAGE)
    gap = (target - board.share(finding)) * (-1 if finding.question == "false_alarm" else 1)
    # The classes or slices of one trial are not independent, so they count as one.
    return gap / math.sqrt(target * (1 - target) / min(trials, board.chances[finding]))


def misses(board: Scoreboard, trials: int) -> list[Finding]:
    return [finding for finding in board.chances if shortfall(board, finding, trials) > 2]


def tables(board: Scoreboard, trials: int) -> str:
    sections = []
    for kind in ("positive", "classes"):
        own = [finding for finding in board.chances if kind in finding.cell.data]
        for question, title in _INTERVALS.items():
            findings = [finding for finding in own if finding.question == question]
            sections.append(_table(board, f"Lowest coverage: {title}", findings, _subject_and_rule, min))
        alarms = [finding for finding in own if finding.question == "false_alarm"]
        overall = [finding for finding in alarms if finding.subject.endswith("slices")]
        sections.append(
            _table(board, "Most false alarms: worse or regressed", overall, _rule_and_subject, max)
        )
        single = [finding for finding in alarms if finding not in overall]
        sections.append(
            _table(board, "Most false alarms: any one metric", single, lambda f: f.cell.rule, max)
        )
        verdicts = [finding for finding in own if finding.question == "verdict"]
        sections.append(_table(board, "The better model is called better", verdicts, _rule_and_pairing, min))
    power = [finding for finding in board.chances if finding.question == "power"]
    sections.append(_table(board, "The broken slice is named", power, _rule_and_pairing, min))
    return "\n\n".join(filter(None, (*sections, _beyond_targets(board, trials))))


def _subject_and_rule(finding: Finding) -> str:
    is_fitted = finding.cell.rule not in ("0.5", "argmax") and finding.subject != "eer"
    return finding.subject + (", fitted" if is_fitted else "")


def _rule_and_pairing(finding: Finding) -> str:
    return f"{finding.cell.rule}, {finding.cell.pairing}"


def _rule_and_subject(finding: Finding) -> str:
    return f"{finding.cell.rule}, {finding.subject}"


def _table(
    board: Scoreboard,
    title: str,
    findings: list[Finding],
    row_of: Callable[[Finding], str],
    worst: Callable[[Iterable[float]], float],
) -> str:
    """A column for each data set. Each entry is the worst of the findings that fall in it, in percent."""
    shares: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for finding in findings:
        shares[row_of(finding)][finding.cell.data].append(100 * board.share(finding))
    columns = list(dict.fromkeys(finding.cell.data for finding in findings))
    rows = [
        [name, *(f"{worst(own[column]):.1f}" if own[column] else "none" for column in columns)]
        for name, own in sorted(shares.items())
    ]
    return _markdown(title, ["", *columns], rows)


def _beyond_targets(board: Scoreboard, trials: int) -> str:
    beyond = [finding for finding in board.chances if shortfall(board, finding, trials) > 0]
    rows = [
        [
            *finding.cell,
            f"{finding.question}: {finding.subject}",
            f"{100 * board.share(finding):.1f}",
            f"{shortfall(board, finding, trials):.1f}",
        ]
        for finding in sorted(beyond, key=lambda finding: -shortfall(board, finding, trials))
    ]
    title = f"On the wrong side of the target: {len(beyond)} of {len(board.chances):,} findings"
    return _markdown(title, ["data", "models", "pairing", "rule", "finding", "%", "standard errors"], rows)


def _markdown(title: str, header: list[str], rows: list[list[str]]) -> str:
    lines = (f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))
    return f"### {title}\n\n" + "\n".join(lines) if rows else ""
