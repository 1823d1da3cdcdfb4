"""What a release was asked, so that its answers can be kept.

To pin a release, run this with that release's program: python -m tests.releases.script PATH/TO/reporter
"""

import json
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from reporter.store.schema import REVISIONS
from tests.store.builders import execute

HERE = Path(__file__).parent
RECORD = [
    "inputs/wake-v1.csv --experiment wake --name v1 --date 2026-01-05 --slice noise --duration seconds "
    "--param lr=0.01 --tag 发布",
    "inputs/wake-v2.csv --experiment wake --name v2 --date 2026-02-05 --slice noise --duration seconds "
    "--dataset clips --p-target 0.05",
    "inputs/wake-v2-trimmed.csv --experiment wake --name v3 --date 2026-03-05 --threshold far=5% "
    "--negative-hours 12",
    "inputs/fruit-a.csv inputs/fruit-b.csv --experiment fruit --date 2026-01-01 --date 2026-01-02",
    "inputs/prob-columns-unsorted.csv inputs/float32-threshold.parquet --experiment files --date 2026-01-01",
    "inputs/reversed-scores.csv --lower-is-positive --experiment files --date 2026-01-01",
    "inputs/old-result.csv --format confusion --positive 芝麻开门 --experiment old --date 2025-01-01",
    "inputs/kaldi-scores.txt --format kaldi --labels-file inputs/kaldi-trials.txt --date 2026-01-01",
]
# By revision, the commands that fill an archive.
FILL = {"0001": [f"record {line}" for line in RECORD]}
FILL["0002"] = [
    *FILL["0001"],
    "record inputs/speakers.csv --group speaker --experiment sampled --date 2026-01-01 "
    "--value latency_ms=12.5",
    "record inputs/down-sampled.csv --weight sample_weight --experiment sampled --date 2026-01-02",
    "record inputs/tags.jsonl --multi-label --experiment tags --date 2026-01-01",
    "record inputs/wekws-score.txt --format wekws --labels-file inputs/wekws-data.list --positive HI_XIAOWEN "
    "--threshold 0.305 --experiment stream --date 2026-01-01",
    "record --experiment paper --name paper --value f1=0.71 --date 2024-05-01",
    "record inputs/wake-v1.csv --experiment amended --name corrected --date 2026-01-01 --tag first",
    "amend corrected --labels-file inputs/wake-labels-corrected.csv --tag second --reason 复核",
]
# By archive: the one that FILL fills, and the store's own, which has a value in every field.
QUESTIONS = {
    "recorded": [
        "list",
        "verify",
        "show v1",
        "show prob-columns-unsorted",
        "show old-result",
        "show kaldi-scores",
        "compare v1 v2",
        "compare v2 v3 --threshold far=5%",
        "compare fruit-a fruit-b",
        "history wake",
        "rank fruit",
        *(f"show {run}" for run in ("speakers", "down-sampled", "tags/tags", "wekws-score", "paper/paper")),
        "show corrected",
        "check v2 --baseline v1 --tolerate f1=0.01 --require 'recall[noise=*] >= 0.7'",
    ],
    "store": ["list fruit", "show 唤醒/v1 --threshold 0.1", "show fruit/a", "history fruit"],
}
# Intervals, tests and wording may improve, so only their keys are pinned.
MAY_CHANGE = {"low", "high", "p", "method", "test", "warnings", "detectable", "flattery", "level", "search"}


def open_copy(revision, archive, target):
    """Without its cache, so that the answers come from the samples."""
    folders = {
        "recorded": HERE / revision / "recorded.db",
        "store": HERE.parent / f"store/archives/{revision}.db",
    }
    shutil.copyfile(folders[archive], target)
    execute(str(target), "UPDATE runs SET analysis_version = NULL")


def pinned(answer):
    if isinstance(answer, dict):
        return {key: None if key in MAY_CHANGE else pinned(value) for key, value in answer.items()}
    return [pinned(item) for item in answer] if isinstance(answer, list) else answer


def pin(program, revision):
    def run(line, archive):
        command = [program, *shlex.split(line), "--archive", archive]
        return subprocess.run(command, cwd=HERE.parent, capture_output=True, check=False).stdout

    (HERE / revision).mkdir()
    for line in FILL[revision]:
        assert run(line, HERE / revision / "recorded.db")
    with tempfile.TemporaryDirectory() as folder:
        lines = []
        for archive, questions in QUESTIONS.items():
            open_copy(revision, archive, copy := Path(folder, f"{archive}.db"))
            for question in questions:
                answer = pinned(json.loads(run(f"{question} --json", copy)))
                lines.append(
                    json.dumps([archive, question, answer], ensure_ascii=False, separators=(",", ":"))
                )
    (HERE / revision / "answers.jsonl").write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    pin(sys.argv[1], REVISIONS[-1])
