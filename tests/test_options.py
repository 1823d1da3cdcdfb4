"""An option is declared once, and a field that a run gains later leaves other runs as they were."""

import inspect
import json
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import pytest

import reporter
from reporter.cli import app
from reporter.model.criteria import Criteria
from reporter.model.run import Source
from reporter.options import FOR_ARRAYS, GATE, PER_CALL, RECORD
from reporter.readers.columns import assemble
from reporter.settings import ExperimentSettings, GateSettings
from reporter.store import records
from reporter.store.store import Store
from reporter.workflows import recording
from tests.store.builders import execute


@pytest.mark.parametrize(
    ("command", "method", "table"),
    [
        ("record", "record", RECORD),
        ("check", "check", GATE | PER_CALL),
        ("show", "report", PER_CALL),
        *((name, name, PER_CALL) for name in ("report", "compare", "history")),
    ],
)
def test_each_option_is_a_flag_and_a_keyword(command, method, table):
    flags = {param.name: param.opts for param in app.commands[command].params}
    assert {name: flags[name] for name in table} == {name: [option.flag] for name, option in table.items()}
    assert table.keys() <= inspect.signature(getattr(reporter.Archive, method)).parameters.keys()


def test_help_lists_each_option_of_record_under_its_heading(cli):
    sections = dict(
        part.split(":\n", 1)
        for part in cli("record --help").out.split("\n\n")
        if part[0] != " " and ":\n" in part
    )
    heading, leading = next(iter(sections.items()))
    assert (heading, leading.count("\n  -") + 1) == ("What most runs need", 10)
    for option in RECORD.values():
        assert (f"  {option.flag} " in leading) != (f"  {option.flag} " in sections[option.heading])
    assert "--email" in leading and "--subject" in sections["The report"]


def test_options_reach_the_settings_and_evaluate():
    for table, options in ((ExperimentSettings, RECORD), (GateSettings, GATE)):
        assert options.keys() & table.__struct_fields__ == {name for name in options if options[name].setting}
    assert FOR_ARRAYS.keys() <= inspect.signature(reporter.evaluate).parameters.keys()
    with pytest.raises(reporter.InputError, match="no option 'sheet'"):
        reporter.evaluate([0, 1], scores=[0.2, 0.7], sheet="results")


def test_a_flag_a_keyword_and_a_setting_give_the_same_run(cli, inputs):
    cli("record inputs/wake-v1.csv --positive 1 --threshold 0.25 --slice noise --fold-labels --archive a.db")
    reporter.Archive("b.db").record(
        inputs / "wake-v1.csv", positive=1, threshold=0.25, slices="noise", fold_labels=True
    )
    Path("reporter.toml").write_text(
        '[experiments.default]\npositive = 1\nthreshold = 0.25\nslices = ["noise"]\nfold_labels = true\n'
    )
    cli("record inputs/wake-v1.csv --archive c.db")
    flag, keyword, setting = (execute(f"{name}.db", "SELECT identity, criteria FROM runs") for name in "abc")
    assert flag == keyword == setting


@dataclass(frozen=True)
class LaterCriteria(Criteria):
    speakers: tuple[str, ...] = ()


@dataclass(frozen=True)
class LaterSource(Source):
    renamed: dict[str, str] = field(default_factory=dict)
    machine: str | None = field(default=None, compare=False)


@pytest.fixture
def record_later(inputs, monkeypatch):
    """Records one file as a release with more fields would, and returns what is stored."""

    def record(archive, speakers=(), **source):
        def criteria_of(*given):
            return replace(LaterCriteria(**vars(released(*given))), speakers=speakers)

        with monkeypatch.context() as patch:
            patch.setattr(recording, "criteria_of", criteria_of)
            patch.setattr(assemble, "Source", partial(LaterSource, **source))
            patch.setattr(records, "Criteria", LaterCriteria)
            patch.setattr(records, "Source", LaterSource)
            reporter.Archive(archive).record(inputs / "tied-scores.csv")
            (run,) = Store(archive).runs()
        assert run.criteria.speakers == speakers and source.items() <= vars(run.source).items()
        return stored(archive)

    released = recording.criteria_of
    reporter.Archive("before.db").record(inputs / "tied-scores.csv")
    return record


def stored(archive):
    ((identity, criteria, source),) = execute(archive, "SELECT identity, criteria, source FROM runs")
    return identity, json.loads(criteria), json.loads(source)


def test_a_later_field_at_its_default_is_neither_stored_nor_hashed(record_later):
    assert record_later("after.db") == stored("before.db")


def test_a_later_field_in_use_makes_another_run(record_later):
    identities = {
        stored("before.db")[0],
        record_later("a.db", speakers=("enrol",))[0],
        record_later("b.db", speakers=("test",))[0],
        record_later("c.db", renamed={"0": "cat"})[0],
    }
    assert len(identities) == 4


def test_a_later_field_that_is_not_compared_is_stored_but_not_hashed(record_later):
    identity, criteria, source = stored("before.db")
    assert record_later("after.db", machine="lab") == (identity, criteria, source | {"machine": "lab"})
