"""From names and filters to the keys of runs. Only a failed look-up reads every name."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import count
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, exists, func, or_, select

from reporter.errors import GoneError, InputError, quoted_list, suggest
from reporter.model.labels import natural_key
from reporter.model.remarks import masked_tag
from reporter.model.run import Run
from reporter.store.amendments import in_force, read_amendments
from reporter.store.records import experiment_key
from reporter.store.tables import AMENDMENTS, BASELINES, EXPERIMENTS, RUNS, TAGS

_ALIASES = ("@latest", "@previous", "@baseline")
_MOST_RUNS = 2**31 - 1
_NAMES = select(RUNS.c.id, EXPERIMENTS.c.name, RUNS.c.name).join_from(RUNS, EXPERIMENTS)


class Holder(NamedTuple):
    key: int
    identity: str


class RunFilter(NamedTuple):
    """Which runs are meant. A run must have all the `tags`, and any of the `words` in its name.

    With no `experiment`, the words are sought in `experiment/name`.
    """

    experiment: str | None = None
    tags: Sequence[str] = ()
    since: datetime | None = None
    words: Sequence[str] = ()
    test_set: str | None = None
    needs_all_words: bool = False


def experiment_names(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(EXPERIMENTS.c.name)), key=natural_key)


def paths(connection: Connection, key: int | None = None) -> dict[int, str]:
    """Each run's `experiment/name` by its key, in order of recording: of one run, or of all."""
    query = _NAMES if key is None else _NAMES.where(RUNS.c.id == key)
    return {found: f"{experiment}/{name}" for found, experiment, name in sorted(connection.execute(query))}


def select_keys(
    connection: Connection, chosen: RunFilter, last: int | None = None, skip: int = 0
) -> list[int]:
    """The keys of the chosen runs, oldest first: the `last` of those before the `skip` newest."""
    query = select(RUNS.c.id).where(*_conditions(connection, chosen))
    query = query.order_by(RUNS.c.evaluated_at.desc(), RUNS.c.id.desc()).offset(skip or None)
    if last is not None:
        query = query.limit(min(max(last, 0), _MOST_RUNS))
    return list(connection.scalars(query))[::-1]


def count_runs(connection: Connection, chosen: RunFilter) -> int:
    return (
        connection.scalar(select(func.count()).select_from(RUNS).where(*_conditions(connection, chosen))) or 0
    )


def experiment_sizes(connection: Connection) -> dict[str, int]:
    """The number of runs in each. The one with the latest run is first."""
    is_its_run = RUNS.c.experiment_id == EXPERIMENTS.c.id
    size, latest = (
        select(each).where(is_its_run).scalar_subquery()
        for each in (func.count(), func.max(RUNS.c.evaluated_at))
    )
    query = select(EXPERIMENTS.c.name, size).order_by(latest.desc(), EXPERIMENTS.c.id)
    return {name: int(runs) for name, runs in connection.execute(query)}


def tag_names(connection: Connection, experiment: str | None) -> list[str]:
    """The tags in use in one experiment, or in all, less any secret that an earlier release stored."""
    query = select(TAGS.c.name).join(RUNS).where(*_conditions(connection, RunFilter(experiment)))
    tags = connection.scalars(query.distinct())
    return sorted((tag for tag in tags if tag == masked_tag(tag)), key=natural_key)


def _conditions(connection: Connection, chosen: RunFilter) -> Iterator[ColumnElement[bool]]:
    if chosen.experiment is not None:
        yield RUNS.c.experiment_id == _known_experiment(connection, chosen.experiment)
    if chosen.since is not None:
        yield RUNS.c.evaluated_at >= chosen.since
    for tag in chosen.tags:
        yield exists().where(TAGS.c.run_id == RUNS.c.id, TAGS.c.name == tag)
    if chosen.words:
        name: ColumnElement[str] = RUNS.c.name
        if chosen.experiment is None:
            experiment = select(EXPERIMENTS.c.name).where(EXPERIMENTS.c.id == RUNS.c.experiment_id)
            name = experiment.scalar_subquery() + "/" + name
        found = (name.icontains(word, autoescape=True) for word in chosen.words)
        yield and_(*found) if chosen.needs_all_words else or_(*found)
    if chosen.test_set is not None:
        yield RUNS.c.test_set == chosen.test_set


def resolve(connection: Connection, reference: object) -> int:
    if not isinstance(reference, str):
        raise InputError(
            f"A run is given by its name, such as 'wake/v1', not by a {type(reference).__name__}."
        )
    prefix, slash, name = reference.rpartition("/")
    experiment = prefix if slash else None
    if name.startswith("@"):
        return _resolve_alias(connection, experiment, name)
    query = _NAMES.where(RUNS.c.name == name)
    if experiment is not None:
        query = query.where(EXPERIMENTS.c.name == experiment)
    matches = {f"{owner}/{name}": key for key, owner, _ in connection.execute(query)}
    if not matches:
        raise _unknown_run(connection, reference)
    if len(matches) > 1:
        raise InputError(
            f"Several runs are named {name!r}. Say which: {quoted_list(sorted(matches))}.",
            code="which_run",
            value=reference,
        )
    return matches.popitem()[1]


def baseline_key(connection: Connection, experiment: str) -> int | None:
    query = select(BASELINES.c.run_id).join(EXPERIMENTS).where(EXPERIMENTS.c.name == experiment)
    return connection.scalar(query)


def holder(connection: Connection, experiment: str, name: str) -> Holder | None:
    """The run that has this name."""
    query = select(RUNS.c.id, RUNS.c.identity).join(EXPERIMENTS)
    row = connection.execute(query.where(EXPERIMENTS.c.name == experiment, RUNS.c.name == name)).first()
    return None if row is None else Holder(row.id, row.identity)


def has_been(connection: Connection, run: Holder, identity: str) -> bool:
    """Whether the run has this identity, or had it before an amendment that is still in force."""
    if run.identity == identity:
        return True
    standing = in_force(read_amendments(connection, [run.key])[run.key]).values()
    return any(each.earlier_identity == identity for each in standing)


def once_named(connection: Connection, path: str) -> set[int]:
    """The run that has this name, and those that had it before an amendment."""
    keys = set(connection.scalars(select(AMENDMENTS.c.run_id).where(AMENDMENTS.c.earlier_path == path)))
    named = holder(connection, *path.split("/"))
    return keys | {named.key} if named else keys


def renamed_run(connection: Connection, reference: str) -> str | None:
    """The present name of the run that last had this one, if that is certain."""
    renamed = {
        old: new for old, new in _renamings(connection, reference) if reference in (old, old.split("/")[1])
    }
    return _only(renamed.values())


def renamed_experiment(connection: Connection, name: str) -> str | None:
    """The experiment to which the runs of one that is gone were moved, if they all went to one."""
    if experiment_key(connection, name) is not None:
        return None
    renamings = _renamings(connection, name)
    return _only(new.split("/")[0] for old, new in renamings if old.split("/")[0] == name)


def _renamings(connection: Connection, part: str) -> list[tuple[str, str]]:
    """The earlier and the present name of runs whose earlier name holds this text.

    The latest change is last.
    """
    query = _NAMES.add_columns(AMENDMENTS.c.earlier_path).join(AMENDMENTS).order_by(AMENDMENTS.c.amended_at)
    rows = connection.execute(query.where(AMENDMENTS.c.earlier_path.contains(part, autoescape=True)))
    renamings = ((earlier, f"{experiment}/{name}") for _, experiment, name, earlier in rows)
    return [(old, new) for old, new in renamings if old != new]


def _only(names: Iterable[str]) -> str | None:
    distinct = set(names)
    return distinct.pop() if len(distinct) == 1 else None


def current_key(connection: Connection, run: Run) -> int | None:
    """The run's key, unless it has been deleted or was read from another archive."""
    return run.key if holder(connection, run.experiment, run.name) == (run.key, run.identity) else None


def was_amended_since(connection: Connection, run: Run) -> bool:
    """Whether a run that has no current key is still there, as another version."""
    return bool(
        connection.scalar(select(exists().where(RUNS.c.id == run.key, RUNS.c.recorded_at == run.recorded_at)))
    )


def changed_meanwhile(run: Run) -> GoneError:
    return GoneError(
        f"The run {run.path} was changed meanwhile, by another amendment. Look at it, and try again."
    )


def keys_of(connection: Connection, name: str) -> list[int]:
    """The keys of the runs of the experiment of this name, or else that of the one run."""
    if not isinstance(name, str) or experiment_key(connection, name) is None:
        return [resolve(connection, name)]
    return select_keys(connection, RunFilter(name))


def place(connection: Connection, run: Run, *, rename: bool) -> tuple[str, int | None]:
    """The name to record a run under, and its key if it is there already."""
    name, numbers = run.name, count(2)
    while taken := holder(connection, run.experiment, name):
        if has_been(connection, taken, run.identity):
            return name, taken.key
        if not rename:
            raise InputError(
                f"The run {run.path} already exists, with other data or settings. Give another --name, "
                "or --replace to put this one in its place. To see it with another --slice or "
                "--threshold, give that option to `reporter report`; to correct it, use `reporter amend`."
            )
        name = f"{run.name}-{next(numbers)}"
    return name, None


def _resolve_alias(connection: Connection, experiment: str | None, alias: str) -> int:
    if alias not in _ALIASES:
        raise InputError(
            f"{alias!r} does not name a run. {suggest(alias, _ALIASES)}", code="no_run", value=alias
        )
    if experiment is None:
        experiment = _only_experiment(connection, alias)
    newest = select_keys(connection, RunFilter(experiment), 2)
    if alias == "@baseline":
        if (key := baseline_key(connection, experiment)) is None:
            raise GoneError(
                f"The experiment {experiment!r} has no baseline. "
                f"Mark one with `reporter edit {experiment}/NAME --baseline`.",
                code="no_run",
                value="@baseline",
            )
        return key
    steps_back = 1 if alias == "@latest" else 2
    if len(newest) < steps_back:
        raise GoneError(
            f"The experiment {experiment!r} has too few runs for {alias}: only {len(newest)}.",
            code="no_run",
            value=alias,
        )
    return newest[-steps_back]


def _only_experiment(connection: Connection, alias: str) -> str:
    names = experiment_names(connection)
    if not names:
        raise _unknown_run(connection, alias)
    if len(names) > 1:
        choices = quoted_list(f"{name}/{alias}" for name in names)
        raise InputError(
            f"The archive has several experiments, so {alias} is ambiguous. Say which: {choices}.",
            code="which_run",
            value=alias,
        )
    return names[0]


def _known_experiment(connection: Connection, name: str) -> int:
    if (key := experiment_key(connection, name)) is None:
        raise GoneError(
            f"There is no experiment {name!r}. {suggest(name, experiment_names(connection))}",
            code="no_experiment",
            value=name,
        )
    return key


def _unknown_run(connection: Connection, reference: str) -> InputError:
    known = list(paths(connection).values())[::-1]
    if not known:
        advice = "The archive is empty; add a run with `reporter record FILE`."
    elif renamed := renamed_run(connection, reference):
        advice = f"It was renamed, and is now {renamed}."
    elif experiment_key(connection, reference) is not None:
        advice = f"That is an experiment; its newest run is {reference}/@latest."
    elif "/" in reference:
        advice = suggest(reference, known)
    else:
        advice = suggest(reference, dict.fromkeys(path.rpartition("/")[2] for path in known))
    return GoneError(f"There is no run {reference!r}. {advice}", code="no_run", value=reference)
