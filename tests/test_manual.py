"""The manual's commands run, its links lead somewhere, and nothing is left out of it."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest

import reporter
from reporter import settings
from reporter.cli import app
from reporter.demo.messages import message_versions
from reporter.demo.simulate import command_versions, ticket_versions, wake_word_versions
from reporter.measure.tasks import METRICS

ROOT = Path(__file__).parent.parent
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text()
    for path in (*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md"))
}


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "README.zh.md",
        *(
            f"docs/{name}.md"
            for name in (
                "getting-started",
                "amending",
                "comparing",
                "ranking",
                "following",
                "weak-spots",
                "labels",
                "sampling",
                "streams",
                "thresholds",
                "python",
                "settings",
                "values",
            )
        ),
    ],
)
def test_the_examples_run_as_written(cli, inputs, page, request):
    text = PAGES[page]
    if re.search(r"^reporter .*\.pdf", text, re.MULTILINE):
        request.getfixturevalue("pdf_engine")
    Path("reports/demo/data").mkdir(parents=True)
    for version in wake_word_versions():
        version.frame.to_csv(f"reports/demo/data/wake-{version.name}.csv", index=False)
    for version in ticket_versions():
        version.frame.to_csv(f"reports/demo/data/tickets-{version.name}.csv", index=False)
    for version in command_versions() if page == "docs/weak-spots.md" else ():
        version.frame.to_csv(f"reports/demo/data/commands-{version.name}.csv", index=False)
    for version in message_versions() if page == "docs/labels.md" else ():
        version.frame.to_csv(f"reports/demo/data/messages-{version.name}.csv", index=False)
    for name in ("scores", "baseline", "dev", "jan"):
        shutil.copy(inputs / "wake-v1.csv", f"{name}.csv")
    for name in ("scores-v2", "test", "feb"):
        shutil.copy(inputs / "wake-v2.csv", f"{name}.csv")
    for name in ("speakers.csv", "down-sampled.csv"):
        shutil.copy(inputs / name, name)
    for name in ("score.txt", "score-v2.txt", "data.list"):
        shutil.copy(inputs / f"wekws-{name.replace('-v2', '')}", name)
    if page in ("docs/amending.md", "docs/comparing.md", "docs/following.md", "docs/thresholds.md"):
        request.getfixturevalue("wake")

    printed = []
    blocks = re.findall(r"^```(sh|python|toml)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    for language, code in blocks:
        if language == "toml":
            Path("reporter.toml").write_text(code)
            assert settings.load_settings() != settings.Settings()
        elif language == "python":
            exec(code, {})
        for line in code.splitlines() if language == "sh" else ():
            if line.startswith("reporter "):
                printed.append(cli(line.removeprefix("reporter ")).out)
            else:
                subprocess.run(line, shell=True, check=True)
    assert blocks
    quoted = " ".join(re.findall(r"^> (.*)", text, re.MULTILINE))
    assert quoted in " ".join(" ".join(printed).split())


def test_every_command_and_option_is_documented_and_has_an_example():
    reference = PAGES["docs/commands.md"]
    for name, command in app.commands.items():
        assert f"`reporter {name}" in reference
        assert f"reporter {name}" in command.help
    options = [
        param
        for command in (app, *app.commands.values())
        for param in command.params
        if isinstance(param, click.Option)
    ]
    flags = {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
    assert {flag for flag in flags if not re.search(rf"`{flag}[` ]", reference)} == set()


def test_every_setting_metric_method_and_json_key_is_documented(cli, wake):
    def missing(names, page):
        return [name for name in names if not re.search(rf"[`.\[]{name}[`(\]]", PAGES[page])]

    tables = settings.Settings, settings.Branding, settings.ExperimentSettings, settings.GateSettings
    keys = {key for table in tables for key in table.__struct_encode_fields__} - {"experiments", "check"}
    assert missing(keys, "docs/settings.md") == []
    assert missing(METRICS, "docs/methods.md") == []
    members = [name for kind in (reporter.Archive, reporter.Report) for name in dir(kind) if name[0] != "_"]
    assert missing(members, "docs/python.md") == []
    for line in (
        "show v1",
        "compare v1 v2",
        "rank wake",
        "history wake",
        "digest",
        "labels wake",
        "check v1 --require f1>0",
        "verify",
    ):
        assert missing(cli(f"{line} --json").json, "docs/commands.md") == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for link in re.findall(r'(?:\]\(|src="|href=")(?!http|\w\))([^)"\s]+)', PAGES[page]):
        path, _, anchor = link.partition("#")
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}, (
                link
            )


def test_every_package_on_disk_ships_in_the_wheel():
    setup = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    on_disk = {
        ".".join((package, *path.parent.relative_to(ROOT / folder).parts))
        for package, folder in setup["package-dir"].items()
        for path in (ROOT / folder).rglob("*.py")
    }
    assert set(setup["packages"]) == on_disk
    templates = {path.suffix for path in (ROOT / "templates").rglob("*.*")} - {".py", ".pyc"}
    assert {f"**/*{suffix}" for suffix in templates} == set(setup["package-data"]["reporter.templates"])


def test_the_shell_completes_run_names(cli, wake, monkeypatch):
    assert "_REPORTER_COMPLETE" in cli("completion bash").out
    for name, value in {
        "_REPORTER_COMPLETE": "bash_complete",
        "COMP_WORDS": "reporter show wake/",
        "COMP_CWORD": "2",
    }.items():
        monkeypatch.setenv(name, value)
    offered = subprocess.run(
        [sys.executable, "-m", "reporter"], capture_output=True, text=True, check=True
    ).stdout
    assert offered.split() == ["plain,wake/v1", "plain,wake/v2"]
