"""From one of MLflow's runs to one of ours, with the best evidence that is surely its result."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from reporter.analysis.evaluation import Evaluation, evaluate_run
from reporter.errors import InputError, quoted_list
from reporter.masking import masked_text
from reporter.measure.tasks import METRICS
from reporter.model.checks import LONGEST_NAME, checked_values
from reporter.model.labels import negative_name
from reporter.model.notice import Notice
from reporter.model.run import Source
from reporter.model.splits import Split, dataset_with_split, split_of_path
from reporter.options import RecordOptions
from reporter.readers.mlflow import metrics, tables
from reporter.readers.mlflow.datasets import possible_datasets
from reporter.readers.mlflow.metrics import Figures
from reporter.readers.mlflow.tracker import TrackedRun, Tracker
from reporter.readers.read import Reading, read
from reporter.readers.table import free_name
from reporter.settings import Settings
from reporter.workflows.figures import reported_run
from reporter.workflows.recording import Prepared, criteria_of, new_run, with_defaults

# The parameter that tells apart the runs that come from one run of MLflow's.
MODEL_ID = "logged_model_id"


@dataclass(frozen=True)
class _JudgedTable:
    """A table that may be a run's result: its samples, judged and set against the logged figures."""

    reading: Reading
    options: RecordOptions
    evaluation: Evaluation
    figures: Figures
    split: Split | None

    @property
    def agreement(self) -> tables.Agreement:
        return tables.agreement(self.figures.claims, self.reading, self.evaluation.card)


class Conversion:
    """Converts one of MLflow's runs.

    `notices` stay with the run. `remarks`, each a code and a text, are only for whoever imports it.
    """

    def __init__(
        self, experiment: str, run: TrackedRun, percentages: Mapping[str, float], settings: Settings
    ) -> None:
        self._run, self._percentages, self._settings = run, percentages, settings
        self._about = _description(experiment, run)
        self._units = settings.experiment(experiment).mlflow_units
        self._figures = self.figures()
        self.notices: list[Notice] = []
        self.remarks: list[tuple[str, str]] = []

    def figures(self, *, of_test_set: bool = False) -> Figures:
        run = self._run
        return metrics.translated(
            run.metrics, self._percentages, curves=run.curves, units=self._units, of_test_set=of_test_set
        )

    def prepare(self, tracker: Tracker | None) -> tuple[str, Prepared | None]:
        """The outcome's code, and the run to store. With no tracker, no table is fetched."""
        run, options = self._run, with_defaults(self._about, self._settings)
        if left_out := [name for name, value in run.metrics.items() if not metrics.is_number(value)]:
            self.remarks.append(("not_a_number", f"Left out as NaN or infinite: {quoted_list(left_out)}."))
        if any(parent.obstacle == "unfinished" for parent in run.parents):
            text = "Its parent run has not finished, so parameters that it logs later will be missing here."
            self.remarks.append(("parent_unfinished", text))
        if tracker is not None and (table := self._table(tracker, options)):
            return "full", self._with_samples(table)
        if counts := metrics.confusion_counts(self._figures.values):
            with suppress(InputError):  # more samples than a run can have
                return "confusion", self._from_counts(counts, options)
        if not self._figures.values:
            return "empty", None
        return "figures", self._from_figures(options)

    def _table(self, tracker: Tracker, options: RecordOptions) -> _JudgedTable | None:
        """The one table that can be the run's result, or the test set's among several."""
        usable: dict[str, _JudgedTable] = {}
        objections: dict[str, Notice] = {}
        problems: dict[str, str] = {}
        if (paths := tracker.tables(self._run)) is None:
            self.notices.append(
                Notice("mlflow_artifacts_missing", {"place": masked_text(self._run.artifact_uri)})
            )
            return None
        for path in paths:
            with tracker.downloaded(self._run, path) as file:
                try:
                    table = self._read(file, path, options)
                except InputError as error:
                    if column := tables.round_column_of_unread(file, options):
                        objections[path] = Notice("mlflow_table_epochs", {"table": path, "column": column})
                    else:
                        problems[path] = str(error).replace(str(file), path)
                    continue
            if objection := _objection(path, table):
                objections[path] = objection
            elif self._run.model is not None and not set(table.agreement.same) - {metrics.SIZE}:
                problems[path] = f"No figure shows that {path} is of this one of the run's models."
            elif not any(_is_copy(path, table, *other) for other in usable.items()):
                usable[path] = table
        usable = {path: table for path, table in usable.items() if table.split == "test"} or usable
        chosen = next(iter(usable.values())) if len(usable) == 1 else None
        if len(usable) > 1:
            self.notices.append(Notice("mlflow_tables_alike", {"tables": quoted_list(usable)}))
        # Beside the table that is used, only one that looks like the test set's is missed.
        missed = [path for path in (*objections, *problems) if not usable or split_of_path(path) == "test"]
        self.notices += [objections[path] for path in missed if path in objections]
        self.remarks += [
            ("table_unused", f"A table was passed over. {problems[path]}{self._where_to_set(problems[path])}")
            for path in missed
            if path in problems
        ]
        return chosen

    def _where_to_set(self, problem: str) -> str:
        """Where to set the options of `record` that a reader's advice names, as an import has none."""
        section = f'[experiments."{self._about["experiment"]}"]'
        return (
            f" For an import, such options go under {section} in reporter.toml." if " --" in problem else ""
        )

    def _read(self, file: Path, path: str, options: RecordOptions) -> _JudgedTable:
        """Reads a table.

        MLflow does not log the positive class, but only one class gives the counts that it logs.
        """

        def read_with(options: RecordOptions) -> _JudgedTable:
            reading = tables.read_table(file, options)
            splits = tables.splits_in(reading.samples)[1]
            split = splits.pop() if len(splits) == 1 else split_of_path(path)
            return self._judged(reading, options, self.figures(of_test_set=split == "test"), split)

        def gives_counts(table: _JudgedTable) -> bool:
            return set(table.agreement.same).issuperset(metrics.COUNTS)

        if options.positive is not None or not metrics.confusion_counts(self._figures.values):
            return read_with(options)
        with suppress(InputError):
            if gives_counts(table := read_with(options)):
                return table
        # A score is mostly that of class 1, whichever class is the positive one.
        for is_turned, label in product((False, True), tables.two_labels(file, options)):
            with suppress(InputError):
                table = read_with(replace(options, positive=label, lower_is_positive=is_turned))
                if gives_counts(table) and (is_turned or not tables.scores_oppose_predictions(table.reading)):
                    return table
        return read_with(options)

    def _judged(
        self, reading: Reading, options: RecordOptions, figures: Figures, split: Split | None
    ) -> _JudgedTable:
        run = new_run(reading, options, criteria_of(options), self._run.started_at, "run")
        return _JudgedTable(reading, options, evaluate_run(run, reading.samples), figures, split)

    def _from_counts(self, counts: Sequence[int], options: RecordOptions) -> Prepared:
        (tp, fp, fn, tn), positive = counts, options.positive or "1"
        plain = RecordOptions(**self._about, dataset=options.dataset, positive=positive)
        classes = [positive, "0" if positive == "1" else negative_name(positive)]
        table = pd.DataFrame([[tp, fn], [fp, tn]], classes, classes)
        reading = read(table, replace(plain, format="confusion"))
        reading = replace(reading, source=replace(reading.source, name="MLflow"))
        if options.positive is None:
            self.notices.append(Notice("mlflow_positive_assumed"))
        return self._with_samples(self._judged(reading, plain, self._figures, None))

    def _with_samples(self, table: _JudgedTable) -> Prepared:
        """The run with a table's samples.

        A logged figure that the samples bear out is dropped. Any other stays, under a name of its own.
        """
        agreement, figures = table.agreement, table.figures
        kept: dict[str, float] = {}
        for name, value in figures.values.items():
            if name not in agreement.same:
                kept[free_name(f"reported_{name}", figures.values) if name in METRICS else name] = value
        if agreement.differing:
            self.notices.append(Notice("mlflow_disagrees", {"names": ", ".join(agreement.differing)}))
        dataset = self._dataset(figures, table.split, table.options)
        options = replace(table.options, dataset=dataset, values=checked_values(kept))
        reading = replace(table.reading, source=self._with_notices(table.reading.source, figures))
        run = new_run(reading, options, criteria_of(options), self._run.started_at, "run")
        return Prepared(reading.samples, replace(table.evaluation, run=run), False)

    def _from_figures(self, options: RecordOptions) -> Prepared:
        figures = self._figures
        if figures.in_percent:
            self.notices.append(Notice("mlflow_percent", {"names": quoted_list(figures.in_percent)}))
        if figures.of_unknown_unit:
            self.notices.append(
                Notice("mlflow_unit_unknown", {"names": quoted_list(figures.of_unknown_unit)})
            )
        if figures.stepwise:
            self.notices.append(Notice("mlflow_stepwise", {"names": quoted_list(figures.stepwise)}))
        dataset = self._dataset(figures, None, options)
        options = replace(options, dataset=dataset, values=checked_values(figures.values))
        run = reported_run(options, self._run.started_at)
        return Prepared(
            None, evaluate_run(replace(run, source=self._with_notices(run.source, figures)), None), False
        )

    def _dataset(self, figures: Figures, split: Split | None, options: RecordOptions) -> str | None:
        """The data set's name. Where it may be any of several, it is named after all, and taken for none."""
        names = possible_datasets(self._run, figures.family, figures.family.split or split)
        if len(names) > 1:
            self.notices.append(Notice("mlflow_dataset_unknown", {"names": quoted_list(names)}))
        # Only a name tells a validation set from a test set that has as many samples of each class.
        of_table = None if split == "eval" else split
        return dataset_with_split(" | ".join(names) or options.dataset, figures.family.split or of_table)

    def _with_notices(self, source: Source, figures: Figures) -> Source:
        is_plain = figures.family.split == "test" and source.format not in ("confusion", "figures")
        if (mark := figures.family.mark) and not is_plain:
            pattern = f"{mark}*" if next(iter(figures.family.names.values())).startswith(mark) else f"*{mark}"
            self.notices.append(Notice("mlflow_family", {"names": pattern}))
        if figures.rivals:
            self.notices.append(Notice("mlflow_families_alike", {"names": quoted_list(figures.rivals)}))
        return replace(source, notices=(*source.notices, *self.notices))


def _description(experiment: str, run: TrackedRun) -> dict[str, Any]:
    tags = (
        f"{key}={value}".strip() for key, value in sorted(run.tags.items()) if not key.startswith("mlflow.")
    )
    params = {"parent_run": "-".join(each.name for each in run.parents)} if run.parents else {}
    for each in (*run.parents, run):
        params |= each.params
    if run.model is not None:
        params |= {"logged_model": run.model.name, MODEL_ID: run.model.id}
    return {
        "experiment": experiment,
        "params": params,
        "tags": [tag for tag in tags if len(tag) <= LONGEST_NAME],
        "note": run.tags.get("mlflow.note.content"),
    }


def _is_copy(path: str, table: _JudgedTable, other_path: str, other: _JudgedTable) -> bool:
    """Whether one table is the other in another format, as where it is logged for people and MLflow's UI."""

    def figures(each: _JudgedTable) -> dict[str, float]:
        return {key: round(estimate.value or 0, 6) for key, estimate in each.evaluation.card.metrics.items()}

    return Path(path).with_suffix("") == Path(other_path).with_suffix("") and figures(table) == figures(other)


def _objection(path: str, table: _JudgedTable) -> Notice | None:
    """Why a table is not the run's result."""
    samples, family, agreement = table.reading.samples, table.figures.family, table.agreement
    column, splits = tables.splits_in(samples)
    if "train" in splits or len(splits) > 1:
        return Notice("mlflow_table_splits", {"table": path, "column": column})
    if metrics.SIZE not in agreement.same and (rounds := tables.round_column(samples)):
        return Notice("mlflow_table_epochs", {"table": path, "column": rounds})
    if table.split == "validation" and family.split == "test":
        return Notice("mlflow_table_validation", {"table": path})
    if agreement.contradicted:
        return Notice(
            "mlflow_table_contradicted", {"table": path, "names": ", ".join(agreement.contradicted)}
        )
    if not table.evaluation.card.confusion.correct and not agreement.same:
        return Notice("mlflow_table_mistakes", {"table": path})
    return None
