"""The manual's commands run, its links lead somewhere, and nothing is left out of it."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import click
import pytest

import reporter
from reporter import settings
from reporter.cli import app, main
from reporter.demo import simulate
from reporter.demo.messages import message_versions
from reporter.measure.tasks import METRICS

ROOT = Path(__file__).parent.parent
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text()
    for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))
}
# Other files run these pages' examples: tests/python/test_walk_through.py and test_ci_recipes.py.
RUN_ELSEWHERE = {"docs/scikit-learn.md", "docs/ci.md"}
FIRST_PAGES = ("README.md", "README.zh.md", "docs/guide.md")
EXAMPLE = re.compile(r"^```(sh|python|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_command(line):
    """What a line of shell prints. `reporter` runs in this process, with the shell's wildcards."""
    program, *words = shlex.split(line)
    if program != "reporter":
        return subprocess.run(line, shell=True, check=True, capture_output=True, text=True).stdout
    arguments = [
        match for word in words for match in (sorted(map(str, Path().glob(word))) if "?" in word else [word])
    ]
    with redirect_stdout(StringIO()) as printed:
        assert main(arguments) == 0, line
    return printed.getvalue()


def run_examples(text, commands=("",)):
    """What a page's examples print. Of shell lines, it runs those that start as one of `commands`."""
    printed = []
    for language, code in EXAMPLE.findall(text):
        if language == "toml":
            before = settings.load_settings()
            with Path("reporter.toml").open("a", encoding="utf-8") as file:
                file.write(code)
            assert settings.load_settings() != before
        elif language == "sh":
            printed += [run_command(line) for line in code.splitlines() if line.startswith(commands)]
        elif "" in commands:
            exec(code, {})
    return "".join(printed)


def assert_quotes_are_printed(text, printed):
    """Each quoted paragraph and `text` block is real output, however its lines are broken."""
    quotes = re.findall(r"(?:^> .*\n)+|(?<=^```text\n)[^`]*", text, re.MULTILINE)
    for quote in quotes:
        assert "".join(re.sub("(?m)^> ", "", quote).split()) in "".join(printed.split())


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    """The files that `reporter demo` writes, without its reports."""
    folder = tmp_path_factory.mktemp("demo")
    (folder / "reports/demo/data").mkdir(parents=True)
    for experiment, versions in {
        "wake": simulate.wake_word_versions(),
        "fraud": simulate.fraud_versions(),
        "tickets": simulate.ticket_versions(),
        "commands": simulate.command_versions(),
        "messages": message_versions(),
    }.items():
        for version in versions:
            version.frame.to_csv(folder / f"reports/demo/data/{experiment}-{version.name}.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def guide_folder(demo_folder, tmp_path_factory):
    """The runs and settings that the guide leaves, from which the other pages go on."""
    folder = shutil.copytree(demo_folder, tmp_path_factory.mktemp("guide"), dirs_exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.delenv("REPORTER_ARCHIVE", raising=False)
        run_examples(PAGES["docs/guide.md"], commands=("cp ", "reporter record", "reporter edit"))
    return folder


@pytest.mark.parametrize(
    "page", sorted(page for page, text in PAGES.items() if EXAMPLE.search(text) and page not in RUN_ELSEWHERE)
)
def test_the_examples_run_as_written(page, request):
    text = PAGES[page]
    if re.search(r"^reporter .*\.pdf", text, re.MULTILINE):
        request.getfixturevalue("pdf_engine")
    folder = request.getfixturevalue("demo_folder" if page in FIRST_PAGES else "guide_folder")
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    assert_quotes_are_printed(text, run_examples(text))


def test_both_readmes_list_every_page():
    for readme in ("README.md", "README.zh.md"):
        assert [page for page in PAGES if page.startswith("docs/") and f"({page})" not in PAGES[readme]] == []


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
