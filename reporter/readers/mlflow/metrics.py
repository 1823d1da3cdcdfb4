"""MLflow's metrics under our names. A name is translated only where it means the same."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from reporter.measure.tasks import METRICS
from reporter.model.checks import LARGEST_VALUE
from reporter.model.labels import metric_key
from reporter.model.splits import WORD, Split, split_of

COUNTS = ("true_positives", "false_positives", "false_negatives", "true_negatives")
SIZE = "example_count"
_AVERAGED = {"precision_score": "precision", "recall_score": "recall", "f1_score": "f1"}
_OURS = _AVERAGED | {
    "accuracy_score": "accuracy",
    "acc": "accuracy",
    "binary_accuracy": "accuracy",
    "categorical_accuracy": "accuracy",
    "sparse_categorical_accuracy": "accuracy",
    "roc_auc": "auc",
    "roc_auc_score": "auc",
    "precision_recall_auc": "average_precision",
    "average_precision_score": "average_precision",
    "balanced_accuracy_score": "balanced_accuracy",
    "matthews_corrcoef": "mcc",
    "matthews_correlation": "mcc",
    "cohen_kappa_score": "kappa",
}
_OF_EVALUATE = (*COUNTS, SIZE, *_AVERAGED, "accuracy_score", "log_loss", "roc_auc", "precision_recall_auc")
# Lightning adds _epoch to a name.
_MARKED = re.compile(rf"({WORD}[_/. -])(.+?)(?:_epoch)?|(.+?)([_/. -](?:X_)?{WORD})", re.IGNORECASE)
# scikit-learn's autologging adds the name of a variable, and numbers repeats: f1_score-2_X_test-3.
_AUTOLOGGED = re.compile(r"(\w+?_score|log_loss|matthews_corrcoef)(?:-\d+)?(_\w+)(?:-\d+)?")
_PREFERRED: tuple[Split | None, ...] = ("test", None, "eval", "validation")
_LEADING: tuple[Split | None, ...] = ("test", "eval", "validation", None, "train")


@dataclass(frozen=True)
class MetricFamily:
    """The figures of one set of data. `mark` is the prefix or suffix that their names share.

    `names` maps each name without the mark to the name as logged.
    """

    mark: str = ""
    names: dict[str, str] = field(default_factory=dict)

    @property
    def split(self) -> Split | None:
        return split_of(self.mark)

    @property
    def is_evaluation(self) -> bool:
        """Whether `mlflow.models.evaluate` logged it."""
        return SIZE in self.names


@dataclass(frozen=True)
class Figures:
    """A run's metrics. Only those of `family` have our names; `rivals` are marks with an equal claim to that.

    `claims` are what samples must bear out, each in every unit that it may have.
    `in_percent`, `of_unknown_unit` and `stepwise` hold names as logged.
    """

    values: dict[str, float]
    family: MetricFamily
    rivals: list[str]
    claims: dict[str, tuple[float, ...]]
    in_percent: list[str]
    of_unknown_unit: list[str]
    stepwise: list[str]


def is_number(value: float) -> bool:
    """Whether it is finite. MLflow's databases keep infinity as the largest float."""
    return abs(value) <= LARGEST_VALUE


def least_percentages(runs: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """For each name, its least value above 1 in these runs: no share can be that but in percent."""
    least: dict[str, float] = {}
    for logged in runs:
        for name, value in logged.items():
            if _is_percentage(value):
                least[name] = min(value, least.get(name, value))
    return least


def unprefixed_results(logged: Mapping[str, float]) -> list[str]:
    """The names that pass for a result, unless they turn out to be curves."""
    bare = _families(logged)[0][0]
    return [name for base, name in bare.names.items() if not (bare.is_evaluation and base in _OF_EVALUATE)]


def translated(
    logged: Mapping[str, float],
    percentages: Mapping[str, float],
    *,
    curves: Collection[str] = (),
    units: Mapping[str, str] | None = None,
    of_test_set: bool = False,
) -> Figures:
    """A run's figures, without what is no number and without the machine's load.

    `percentages` and `units` are the experiment's. `curves` were logged step by step, as figures of the
    training data are. `of_test_set` leaves figures of any other split as own values.
    """
    metrics = {
        name: value for name, value in logged.items() if is_number(value) and not name.startswith("system/")
    }
    (bare, *marked), training = _families(logged)
    stepwise = [name for name in unprefixed_results(logged) if name in curves and name in metrics]
    families = [
        MetricFamily("", {base: name for base, name in bare.names.items() if name not in stepwise}),
        *marked,
    ]
    units = {metric_key(name): unit for name, unit in (units or {}).items()}
    splits = _PREFERRED[:2] if of_test_set else _PREFERRED
    family, rivals = _chosen([each for each in families if each.split in splits], metrics)
    of_family = {base: metrics[name] for base, name in family.names.items() if name in metrics}
    ours = _names_for(of_family)
    keys = {base: ours.get(base, base) for base in of_family}
    figures = Figures({}, family, rivals, {}, [], [], stepwise)
    taken: set[str] = set()

    def keep(key: str, value: float) -> None:
        while metric_key(key) in taken:
            key += "_"
        taken.add(metric_key(key))
        figures.values[key] = value

    # Where two names mean one metric, MLflow's own has it.
    for base in sorted(of_family, key=lambda base: (base not in _OF_EVALUATE, base not in ours)):
        key, name, value = keys[base], family.names[base], of_family[base]
        readings: tuple[float, ...] = (value,)
        unit = units.get(metric_key(name)) or units.get(key)
        if _is_share(key) and not (family.is_evaluation and base in _OF_EVALUATE):
            readings = _readings(key, value, percentages.get(name), unit)
        if key in figures.claims or (key in METRICS and not METRICS[key].can_be(readings[0])):
            keep(f"reported_{key}", value)
            continue
        figures.claims[key] = readings
        if len(readings) > 1:
            figures.of_unknown_unit.append(name)
            keep(f"reported_{key}", value)
        else:
            figures.in_percent.extend([name] if readings[0] != value and not unit else [])
            keep(key, readings[0])
    # A report leads with a run's first figure, which should not be one of the training data.
    names_its_training = any(each.split == "train" for each in families)
    for name in sorted(
        metrics,
        key=lambda name: _LEADING.index("train" if name in {*training, *stepwise} else split_of(name)),
    ):
        if name in training and not names_its_training:
            keep(f"training_{name}", metrics[name])
        elif name not in family.names.values():
            keep(f"unprefixed_{name}" if _is_result(metric_key(name)) else name, metrics[name])
    return figures


def confusion_counts(values: Mapping[str, float]) -> tuple[int, ...] | None:
    """TP, FP, FN and TN, if they bear out the other figures. Under sample weights they do not."""
    counts = [values.get(name, -1.0) for name in COUNTS]
    total = sum(counts)
    if not total or any(count < 0 or not float(count).is_integer() for count in counts):
        return None
    accuracy = (counts[0] + counts[3]) / total
    agrees = values.get(SIZE, total) == total and math.isclose(
        values.get("accuracy", accuracy), accuracy, abs_tol=0.005
    )
    return tuple(map(int, counts)) if agrees else None


def _is_result(base: str) -> bool:
    return base in METRICS or base in _OURS or base in _OF_EVALUATE


def _families(logged: Mapping[str, float]) -> tuple[list[MetricFamily], set[str]]:
    """The families, the unmarked one first.

    Also its names that have a held-out twin, as Keras's training figures do.
    """
    names = [name for name in logged if not name.startswith("system/")]
    repeats: defaultdict[tuple[str, str], set[float]] = defaultdict(set)
    for name in names:
        if found := _AUTOLOGGED.fullmatch(name):
            repeats[found[1], found[2]].add(logged[name])
    prefixes = sorted((name.removesuffix(SIZE) for name in names if name.endswith(SIZE)), key=len)
    families: dict[str, MetricFamily] = {}
    for name in names:
        readings = [(prefix, name.removeprefix(prefix)) for prefix in prefixes if name.startswith(prefix)]
        if (found := _AUTOLOGGED.fullmatch(name)) and split_of(found[2]):
            # Calls that disagree were of other models or averages, and nothing says which is the result.
            readings += [(found[2], found[1])] if len(repeats[found[1], found[2]]) == 1 else []
        elif found := _MARKED.fullmatch(name):
            readings.append((found[1], found[2]) if found[1] else (found[4], found[3]))
        for mark, base in (("", name), *readings):
            if _is_result(metric_key(base)):
                families.setdefault(mark, MetricFamily(mark)).names.setdefault(metric_key(base), name)
                break
    bare = families.pop("", MetricFamily())
    held_out = {
        _OURS.get(base, base)
        for each in families.values()
        if each.split not in (None, "train")
        for base in each.names
    }
    training = {
        name
        for base, name in bare.names.items()
        if _OURS.get(base, base) in held_out and not (bare.is_evaluation and base in _OF_EVALUATE)
    }
    rest = MetricFamily("", {base: name for base, name in bare.names.items() if name not in training})
    return [rest, *families.values()], training


def _chosen(families: Iterable[MetricFamily], metrics: Mapping[str, float]) -> tuple[MetricFamily, list[str]]:
    """The family that is the run's result; or none, with the marks of those that each could be."""

    def figures(family: MetricFamily) -> set[tuple[str, float]]:
        return {
            (_OURS.get(base, base), metrics[name]) for base, name in family.names.items() if name in metrics
        }

    def standing(family: MetricFamily) -> tuple[int, bool]:
        is_custom_mark = not re.fullmatch(rf"(?i)[\W_]*{WORD}?[\W_]*", family.mark)
        return _PREFERRED.index(family.split), is_custom_mark

    ranked = sorted(
        filter(figures, families), key=lambda each: (standing(each), not each.is_evaluation, each.mark)
    )
    if not ranked:
        return MetricFamily(), []
    best = ranked[0]
    equals = [each.mark for each in ranked if standing(each) == standing(best)]
    if standing(best)[1] and len(equals) > 1:
        return MetricFamily(), equals
    # Figures that were copied from an evaluation must not hide its counts.
    return next((each for each in ranked if each.is_evaluation and figures(best) <= figures(each)), best), []


def _is_percentage(share: float) -> bool:
    """Whether a share must be in percent. A sum of floats can end a hair above 1."""
    return 1.000001 < share <= 100


def _is_share(key: str) -> bool:
    return key in METRICS and METRICS[key].bounds[1] == 1


def _readings(key: str, value: float, least: float | None, unit: str | None) -> tuple[float, ...]:
    """What a share may be as a fraction. `least` is the least sure percentage under its name."""
    fraction = round(value / 100, 15)
    if unit is not None:
        return (fraction if unit == "percent" else value,)
    if _is_percentage(abs(value)):
        return (fraction,)
    # No one reports an accuracy of 0.9%, but an error rate of 0.4% is as likely as one of 40%.
    is_error = not METRICS[key].higher_is_better and METRICS[key].unit == "rate"
    if not value or abs(value) > 1 or not (is_error or least is not None):
        return (value,)
    # An error rate that falls from 1.1 to 0.8 is still in percent. One of 0.011 may be either.
    return (fraction,) if is_error and least is not None and value * 10 >= least else (value, fraction)


def _names_for(metrics: Mapping[str, float]) -> dict[str, str]:
    """Our name for each of MLflow's.

    With several classes, `evaluate` logs averages under the binary names, and does not say which.
    """
    if SIZE not in metrics or COUNTS[0] in metrics:
        return _OURS
    names = {name: key for name, key in _OURS.items() if name not in (*_AVERAGED, "roc_auc")}
    if not metrics.keys() >= {"accuracy_score", *_AVERAGED}:
        return _OURS
    # Weighted recall is accuracy. So are all three micro averages.
    as_accuracy = [math.isclose(metrics[name], metrics["accuracy_score"]) for name in _AVERAGED]
    if all(as_accuracy) and metrics["accuracy_score"] < 1:
        return names
    if as_accuracy[1]:
        return names | {name: f"weighted_{key}" for name, key in _AVERAGED.items()}
    return names | {name: f"macro_{key}" for name, key in _AVERAGED.items()} | {"roc_auc": "macro_auc"}
