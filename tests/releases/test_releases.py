"""What a release stored and answered, held against today's program."""

import json

import pytest

from tests.releases.script import FILL, HERE, open_copy
from tests.store.builders import execute

RELEASES = sorted(path.parent.name for path in HERE.glob("*/answers.jsonl"))
ANSWERS = [
    pytest.param(revision, *entry, id=f"{revision} {entry[0]} {entry[1]}")
    for revision in RELEASES
    for entry in map(json.loads, (HERE / revision / "answers.jsonl").read_text(encoding="utf-8").splitlines())
]
STORED = "SELECT name, identity, test_set, criteria, source FROM runs ORDER BY id"
# The answers to "Ship it?" that the five checks changed on purpose. The changelog has the reasons.
BLOCKERS_SINCE_0002 = {
    "compare v2 v3 --threshold far=5%": ["samples_differ", "hours_differ", "inconclusive"],
    "rank fruit": ["regressions"],
    "check v2 --baseline v1 --tolerate f1=0.01 --require 'recall[noise=*] >= 0.7'": [
        "regressions",
        "targets_missed",
    ],
}


def with_blockers(answer, blockers):
    if "comparison" in answer:
        return answer | {"comparison": with_blockers(answer["comparison"], blockers)}
    return answer | {"ship": answer["ship"] | {"recommended": False, "blockers": blockers}}


def assert_keeps(released, today, at):
    """Keys may be added, and a null may gain a value."""
    if isinstance(released, dict):
        assert released.keys() <= today.keys(), at
        if today.get("value") is not None:  # and so the reason for having none is gone
            released = released | ({"reason": None} if "reason" in released else {})
        for key, value in released.items():
            assert_keeps(value, today[key], f"{at}.{key}")
    elif isinstance(released, list):
        assert len(today) == len(released), at
        for place, (item, todays_item) in enumerate(zip(released, today, strict=True)):
            assert_keeps(item, todays_item, f"{at}[{place}]")
    elif released is not None:
        assert today == (pytest.approx(released, rel=1e-9) if isinstance(released, float) else released), at


@pytest.mark.parametrize(("revision", "archive", "question", "answer"), ANSWERS)
def test_a_released_archive_gives_the_released_answers(cli, revision, archive, question, answer):
    open_copy(revision, archive, "reporter.db")
    if revision == "0002" and question in BLOCKERS_SINCE_0002:
        answer = with_blockers(answer, BLOCKERS_SINCE_0002[question])
    assert_keeps(answer, cli(f"{question} --json", status=int(answer.get("passed") is False)).json, question)


def test_the_same_files_are_hashed_and_stored_as_each_release_did(cli):
    """A field that came later is hashed and stored only where a run has it."""
    done = 0
    for revision in RELEASES:
        # Each release's commands begin with those of the release before.
        for line in FILL[revision][done:]:
            cli(f"{line} --json")
        done = len(FILL[revision])
        open_copy(revision, "recorded", "released.db")
        assert execute("reporter.db", STORED) == execute("released.db", STORED), revision


@pytest.mark.parametrize("revision", RELEASES)
def test_recording_an_unchanged_file_again_adds_no_run(cli, revision):
    open_copy(revision, "recorded", "reporter.db")
    for line in FILL[revision]:
        assert "is already" in cli(f"{line} --json").err


def test_an_amendment_that_a_release_stored_can_be_undone(cli):
    open_copy("0002", "recorded", "reporter.db")
    undone = cli("amend corrected --undo --json").json
    assert (undone["counts"], undone["run"]["tags"]) == (cli("show v1 --json").json["counts"], ["first"])
    cli("verify")
