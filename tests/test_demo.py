from itertools import islice
from pathlib import Path

from reporter.demo.tour import run_demo


def test_the_demo_writes_every_kind_of_report_and_can_be_run_again(cli, monkeypatch):
    # Only WeasyPrint's part is left out. tests/render prints PDFs, and CI runs the whole demo from the wheel.
    monkeypatch.setattr("reporter.render.pdf.convert", lambda html: (b"%PDF" + html.encode(), set()))
    Path("reporter.toml").write_text('[experiments.wake]\nthreshold = "eer"\nlabel = "mine"\n')
    printed = [Path(line) for line in cli("demo --dir out").out.splitlines() if not line.startswith(" ")]
    assert all(path.exists() for path in printed) and not Path("reporter.db").exists()
    assert {path.suffix for path in Path("out").iterdir()} >= {
        ".pdf",
        ".html",
        ".md",
        ".json",
        ".eml",
        ".xml",
    }
    assert all("imulated" in path.read_text() for path in Path("out").rglob("*.html"))
    assert all("imulated" in path.read_text() for path in Path("out").glob("*.pdf"))

    found = cli("compare wake/v4 wake/v5 --archive out/demo.db --json").json
    assert (found["verdict"], [change["where"] for change in found["regressions"]]) == (
        "better",
        ["noise=music"],
    )

    hidden = cli("compare commands/v1 commands/v2 --archive out/demo.db --json").json
    assert [change["where"] for change in hidden["found_regressions"]] == ["device=watch, accent=south"]

    # By its first report, a second run has recorded everything again, and written over a file.
    Path("out/wake-run.pdf").write_bytes(b"stale")
    assert [path for path, _ in islice(run_demo(Path("out")), 2)] == printed[:2]
    assert Path("out/wake-run.pdf").read_bytes().startswith(b"%PDF")
    assert len(cli("list --archive out/demo.db --json").json["runs"]) == 20
