"""Where a run's figures come from."""

from collections.abc import Iterable

from reporter.measure.scorecard import Scorecard
from reporter.model.provenance import Provenance
from reporter.model.run import Run
from reporter.render import numbers
from reporter.render.tables import Cell, Column, Table
from reporter.render.text import shortened
from reporter.render.views.base import minute, param_text
from reporter.render.words import Words

_MOST_PARAMS = 60


def decision_text(run: Run, card: Scorecard, words: Words) -> str:
    """How each sample was decided, with the threshold and where it came from."""
    threshold = card.threshold
    if card.has_own_thresholds:
        text = words("decision.own_thresholds")
    elif threshold is None:
        return words("decision.predictions" if "prediction" in run.source.columns else "decision.highest")
    elif threshold.short is None:
        return words("decision.nothing")
    else:
        sign = "≤" if run.criteria.lower_is_positive else "≥"
        text = words("decision.threshold", sign=sign, value=numbers.exact(threshold.short))
    if run.criteria.threshold_from:
        return words("decision.from_run", text=text, run=run.criteria.threshold_from)
    if threshold and threshold.rule.is_fitted:
        return words("decision.by_rule", text=text, rule=words.rule(threshold.rule))
    return text


def columns_text(run: Run, words: Words) -> str:
    def listed(names: tuple[str, ...]) -> str:
        return ", ".join(names) if len(names) <= 4 else f"{names[0]} … {names[-1]} ({len(names):,})"

    roles = run.source.columns.items()
    return words("join.clauses").join(f"{words(f'role.{role}')} = {listed(names)}" for role, names in roles)


def provenance(run: Run, card: Scorecard | None, words: Words) -> list[tuple[str, str]]:
    params = [f"{key} = {shortened(param_text(value), 200)}" for key, value in run.params.items()]
    entries = {
        "run": run.path,
        "params": words("join.clauses").join(words.first(params, _MOST_PARAMS)),
        "tags": ", ".join(run.tags),
        "source": words("reported.source") if run.is_reported else f"{run.source.name} ({run.source.format})",
        "sha256": run.source.sha256,
        "columns": columns_text(run, words),
        "positive": run.criteria.positive,
        "decision": card and decision_text(run, card, words),
        "fingerprint": card and run.test_set,
        **_made_by(run.provenance, words),
        "recorded": minute(run.recorded_at) if run.key is not None else None,
    }
    return [(words(f"provenance.{key}"), text) for key, text in entries.items() if text]


def _made_by(origin: Provenance, words: Words) -> dict[str, str | None]:
    commit, model = origin.commit, origin.model
    if origin.clean is not None:
        commit = words(
            "join.aside", text=commit, aside=words("provenance.clean" if origin.clean else "provenance.dirty")
        )
    return {
        "commit": commit,
        "model": None if model is None else words("provenance.model_file", **vars(model)),
        "mlflow_run": origin.mlflow_run_id,
    }


def brief_provenance(sides: Iterable[tuple[Run, Scorecard | None]], words: Words) -> list[tuple[str, str]]:
    """A line of provenance for the baseline, and one for the candidate."""
    wanted = {words(f"provenance.{key}") for key in ("run", "source", "sha256")}
    named = {words(f"provenance.{key}") for key in ("commit", "model", "mlflow_run")}
    lines = (
        words("join.clauses").join(
            text if name in wanted else words("join.labelled", label=name, text=text)
            for name, text in provenance(*side, words)
            if name in wanted | named
        )
        for side in sides
    )
    return list(zip((words("label.baseline"), words("label.candidate")), lines, strict=True))


def provenance_table(run: Run, card: Scorecard | None, words: Words) -> Table:
    facts = [[Cell(label, tone="muted"), Cell(text)] for label, text in provenance(run, card, words)]
    return Table(words("provenance.title"), [Column("", "word"), Column("", "text")], facts)


def methods_text(used: Iterable[tuple[str, str | None]], words: Words) -> str:
    """Each method with the metrics that it serves, from pairs of a metric and its method."""
    by_method: dict[str, list[str]] = {}
    for key, method in used:
        if method is not None:
            by_method.setdefault(words(f"method.{method}"), []).append(words.short(key))
    served = (
        words("join.aside", text=name, aside=words("join.list").join(keys))
        for name, keys in by_method.items()
    )
    return words("join.clauses").join(served)
