"""Which runs make up each candidate."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from reporter.analysis.judgement.test_sets import fold_of
from reporter.errors import InputError, suggest
from reporter.measure.slices import column_names, match_column
from reporter.model.estimate import PartMetrics
from reporter.model.labels import natural_key
from reporter.model.run import ParamValue, Run
from reporter.model.samples import Samples

_UNSET = "–"
_FEWEST_FOLDS = 3


@dataclass(frozen=True, eq=False)
class Entry:
    """A run whose samples are read when they are needed, so that few are in memory at once.

    `known` has its figures, where they are at hand for the run as it is judged.
    """

    run: Run
    samples: Callable[[], Samples]
    known: PartMetrics | None = None

    def read(self) -> tuple[Run, Samples]:
        """The run and its samples. --slice may name a column that only other test sets have."""
        run, samples = self.run, self.samples()
        slices = tuple(name for name in run.criteria.slices if match_column(name, column_names(run, samples)))
        return replace(run, criteria=replace(run.criteria, slices=slices)), samples


def resolve_params(names: Sequence[str], runs: Sequence[Run]) -> tuple[str, ...]:
    known = list(dict.fromkeys(name for run in runs for name in run.params))
    found = {name: match_column(name, known) for name in names}
    for name in (name for name, match in found.items() if match is None):
        advice = suggest(name, known) if known else f"Record the runs with --param {name}=VALUE."
        raise InputError(
            f"--by: no run of {runs[0].experiment} has a parameter {name!r}. {advice}",
            code="no_parameter",
            option="--by",
        )
    return tuple(dict.fromkeys(filter(None, found.values())))


def candidate_names(runs: Sequence[Run], by: Sequence[str]) -> list[str]:
    """The candidate of each run. A run with none of the parameters is a candidate of its own."""

    def key_of(run: Run) -> tuple[tuple[str, str], ...]:
        values = [run.params.get(name) for name in by]
        if all(value is None for value in values):
            return (("run", run.name),)
        return tuple(
            (name, _UNSET if value is None else str(value)) for name, value in zip(by, values, strict=True)
        )

    keys = [key_of(run) for run in runs]
    short = {key: ", ".join(value for _, value in key) for key in keys}
    uses = Counter(short.values())
    return [
        short[key] if short[key] and uses[short[key]] == 1 else ", ".join(map("=".join, key)) for key in keys
    ]


def entries_by_candidate(entries: Sequence[Entry], by: Sequence[str]) -> dict[str, list[Entry]]:
    entries_of: dict[str, list[Entry]] = {}
    for name, entry in zip(candidate_names([entry.run for entry in entries], by), entries, strict=True):
        entries_of.setdefault(name, []).append(entry)
    return {name: entries_of[name] for name in sorted(entries_of, key=natural_key)}


def varying_params(runs: Iterable[Run]) -> list[str]:
    params = [run.params for run in runs]
    names = dict.fromkeys(name for of_run in params for name in of_run)
    return [name for name in names if len({str(of_run.get(name)) for of_run in params}) > 1]


def are_folds(runs: Sequence[Run], by: Sequence[str]) -> bool:
    """Whether a parameter that counts, such as split=0, 1 and 2, takes turns over as many sets of samples."""
    if not by or len({fold_of(run) for run in runs} - {None}) >= _FEWEST_FOLDS:
        return bool(by) and all(map(fold_of, runs))
    for name in (name for name in varying_params(runs) if name not in by):
        turns = {(str(run.params.get(name)), run.test_set) for run in runs}
        values, test_sets = (set(each) for each in zip(*turns, strict=True))
        is_one_to_one = len(turns) == len(values) == len(test_sets) >= _FEWEST_FOLDS
        if is_one_to_one and all(map(str.isdecimal, values)) and len({run.dataset for run in runs}) == 1:
            return True
    return False


def shared_params(runs: Sequence[Run]) -> dict[str, ParamValue]:
    varying = varying_params(runs)
    return {name: value for name, value in runs[0].params.items() if name not in varying}


def seeds_of(entries: Sequence[Entry]) -> list[tuple[str, ...]]:
    """What tells a candidate's runs on one test set apart, and so finds each again on the next."""
    varying = sorted(varying_params(entry.run for entry in entries))
    return [tuple(f"{name}={entry.run.params.get(name)}" for name in varying) for entry in entries]
