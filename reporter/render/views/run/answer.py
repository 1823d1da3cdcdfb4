"""What one run's report can answer by itself, and what to do next."""

from reporter.analysis.evaluation import Evaluation
from reporter.model.doubts import doubts_among
from reporter.model.estimate import Where
from reporter.render import numbers
from reporter.render.views.base import short_title_of
from reporter.render.views.parts.targets import TargetWording
from reporter.render.views.tasks import presentation_of
from reporter.render.words import Words

_TONES = {
    "doubted": "mixed",
    "missed": "worse",
    "unknown": "mixed",
    "unproven": "mixed",
    "met": "better",
    "saves": "better",
    "wastes": "worse",
}


class RunAnswer:
    """A run's title and next step, by its targets or else its costs. With neither there is no verdict."""

    def __init__(self, evaluation: Evaluation, targets: TargetWording, words: Words) -> None:
        self._evaluation, self._targets, self._words = evaluation, targets, words
        self._against_no_model = _against_no_model(evaluation)
        is_doubted = bool(doubts_among(evaluation.run, evaluation.notices))
        self._state = "doubted" if is_doubted else targets.state or self._against_no_model
        self.tone = _TONES.get(self._state or "")

    @property
    def heading(self) -> str:
        words, targets, card = self._words, self._targets, self._evaluation.card
        name = short_title_of(self._evaluation.run, words)
        if self._state is None:
            return name
        saving = (card.no_model.cost - (card.metrics["cost"].value or 0)) if card.no_model else 0
        return words(
            f"run_answer.{self._state}",
            run=name,
            count=len(targets.worst),
            some=targets.count(self._state),
            saving=words.size("cost", float(f"{saving:.3g}"), 0),
        )

    @property
    def next_step(self) -> str:
        words, evaluation, state = self._words, self._evaluation, self._state
        if state == "doubted":
            return words("run_step.doubted")
        if state == "unproven" and evaluation.run.is_reported:
            return words("run_step.reported")
        steps = [words(f"run_step.{state}")] if state not in (None, "met", "saves") else []
        if (point := evaluation.cheaper_point) is not None and point.threshold.short is not None:
            steps.append(words("run_step.move_threshold", threshold=numbers.exact(point.threshold.short)))
        elif state in ("met", "saves") and self._against_no_model in ("wastes", "no_saving"):
            steps.append(words(f"run_step.{self._against_no_model}"))
        elif state in ("met", "saves"):
            steps.append(words("run_step.in_use" if evaluation.run.is_baseline else "run_step.compare"))
        if state is None:
            steps.append(words("run_step.reported" if evaluation.run.is_reported else "run_step.no_targets"))
        if evaluation.card.weak_class and presentation_of(evaluation.run).leads_with_classes:
            steps.append(words("run_step.weak_spot", place=words.place(Where(evaluation.card.weak_class))))
        elif evaluation.weak_spots:
            steps.append(words("run_step.weak_spot", place=words.place(evaluation.weak_spots[0].where)))
        return words.sentences(steps)


def _against_no_model(evaluation: Evaluation) -> str | None:
    no_model = evaluation.card.no_model
    if no_model is None:
        return None
    cost = evaluation.card.metrics["cost"]
    if cost.high is not None and cost.high < no_model.cost:
        return "saves"
    return "wastes" if cost.low is not None and cost.low > no_model.cost else "no_saving"
