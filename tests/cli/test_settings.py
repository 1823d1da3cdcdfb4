from pathlib import Path

import pytest


def test_flags_beat_the_environment_which_beats_the_file_above(cli, tmp_path, monkeypatch):
    Path("reporter.toml").write_text('archive = "store/file.db"\n')
    Path("store").mkdir()
    Path("below").mkdir()
    monkeypatch.chdir("below")
    cli("record inputs/tied-scores.csv")
    monkeypatch.setenv("REPORTER_ARCHIVE", "environment.db")
    cli("record inputs/tied-scores.csv")
    cli("record inputs/tied-scores.csv --archive flag.db")
    made = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.db")}
    assert made == {"store/file.db", "below/environment.db", "below/flag.db"}


def test_an_experiment_has_defaults_that_flags_replace(cli):
    Path("reporter.toml").write_text(
        'language = "zh"\n[experiments.wake]\nthreshold = "far=0.01"\nslices = ["noise"]\n'
        'duration = "seconds"\nvocabulary = "wake-word"\n'
    )
    assert "误唤醒率" in cli("record inputs/wake-v1.csv --experiment wake --name a").out
    kept = cli("show a --json").json
    assert (kept["threshold_rule"], len(kept["slices"])) == ("far=0.01", 4)
    replaced = cli(
        "record inputs/wake-v2.csv --experiment wake --threshold-from a --negative-hours 3 --json"
    ).json
    assert (replaced["threshold"], replaced["negative_hours"]) == (kept["threshold"], 3)
    assert "False alarm rate" in cli("show a --lang en --vocabulary general").out


@pytest.mark.parametrize(
    ("text", "mention"),
    [
        ('langauge = "zh"', "'language'"),
        ('[experiments.wake]\nslice = ["noise"]', "'slices'"),
        ("[experiments.wake.check]\nrequired = []", "'require'"),
        ('[email]\npassword = "hunter2"', "REPORTER_SMTP_PASSWORD"),
        ('[branding]\naccent = "red; }"', "branding.accent"),
        ('paper = "A5"', "paper"),
        ('[email]\ntoken = "hunter2"', "REPORTER_SMTP_TOKEN"),
        ('[experiments.good]\n[experiments.wake]\np_target = "0.05"', "experiments.wake.p_target"),
        ('[experiments."唤醒 词".check]\nrequired = []', '[experiments."唤醒 词".check]'),
        ("archive = ", "line 1"),
    ],
)
def test_a_bad_file_is_named_with_what_to_change(cli, text, mention):
    Path("reporter.toml").write_text(text + "\n")
    error = cli("list", status=2).err
    assert "reporter.toml" in error and mention in error and "hunter2" not in error


@pytest.mark.parametrize(
    ("text", "place", "flag"),
    [
        ('language = "en."', "reporter.toml: ", "--lang en"),
        ('vocabulary = "wakeword"', "reporter.toml: ", "--vocabulary general"),
        ("[experiments.default]\np_target = 5", "reporter.toml, [experiments.default]: ", "--p-target 0.1"),
        ('[experiments.default]\nthreshold = "best"', "reporter.toml, [experiments.default]: ", None),
    ],
)
def test_a_bad_value_is_traced_to_the_file(cli, text, place, flag):
    Path("reporter.toml").write_text(text + "\n")
    assert place in cli("record inputs/tied-scores.csv", status=2).err
    if flag:
        assert "reporter.toml" not in cli(f"record inputs/tied-scores.csv {flag}").err


def test_branding_and_single_templates_can_be_replaced(cli):
    Path("own").mkdir()
    Path("own/footer.html").write_text("<footer>Internal · {{ report().run.name }}</footer>")
    Path("own/custom.css").write_text("h1 { font-style: italic }")
    Path("logo.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"/>')
    Path("reporter.toml").write_text(
        'templates = "own"\npaper = "Letter"\n'
        '[branding]\nname = "Speech lab"\nlogo = "logo.svg"\naccent = "#112233"\n'
    )
    cli("record inputs/tied-scores.csv -o r.html")
    html = Path("r.html").read_text()
    for part in (
        "Internal · tied-scores",
        "font-style: italic",
        "Speech lab",
        "#112233",
        "data:image/svg+xml",
        "size: Letter",
    ):
        assert part in html

    Path("own/masthead.html").write_text("{% if %}")
    Path("reporter.toml").write_text('templates = "./own/../own"')
    assert "masthead.html, line 1" in cli("report tied-scores -o broken.html", status=2).err
    assert not Path("broken.html").exists()
