"""Calls that mypy must accept, and calls that it must refuse: an unused ignore fails `make lint`."""

import reporter


def right(archive: reporter.Archive, report: reporter.Report) -> float | None:
    archive.record("scores.csv", experiment="wake", slices=["noise"], params={"lr": 0.1}, replace=True)
    archive.record(reporter.cross_validate({}, [], [], threshold="f1"), values={"size_mb": 3})
    assert archive.check("v2", baseline="v1", require="far < 1%", tolerate={"f1": "1%"})
    assert reporter.compare(report, reporter.evaluate([1], [1], positive=1), threshold=0.4).ship.recommended
    return report.metrics["auc"].low


def wrong(archive: reporter.Archive, report: reporter.Report) -> None:
    reporter.Archvie()  # type: ignore[attr-defined]
    archive.record("scores.csv", experimnet="wake")  # type: ignore[call-arg]
    archive.record("scores.csv", experiment=3)  # type: ignore[arg-type]
    archive.compare("v1", "v2", treshold=0.4)  # type: ignore[call-arg]
    archive.compare("v1", "v2", threshold=[1])  # type: ignore[arg-type]
    reporter.evaluate([1], y_score=[1])  # type: ignore[call-arg]
    reporter.evaluate_estimator(None, [], [], pos_label=1)  # type: ignore[call-arg]
    reporter.cross_validate({}, [], [], scoring="f1")  # type: ignore[call-arg]
    report.check(requier="f1 > 0.5")  # type: ignore[call-arg]
    print(report.metrics["auc"].lo)  # type: ignore[attr-defined]
