import html

import numpy as np
import pandas as pd
import pytest

import reporter


class Sweep:
    """Simulated detectors in one experiment. Each `skill` is the distance between the classes."""

    def __init__(self):
        self.archive, self.random, self.count = reporter.Archive("reporter.db"), np.random.default_rng(0), 0

    def frame(self, skill, rows=600, clips=0):
        """`clips` picks the test set. `skill` may have a value for each of the two noises."""
        drawn = np.random.default_rng(clips)
        labels, noise, hardness = (
            drawn.integers(2, size=rows),
            drawn.integers(2, size=rows),
            drawn.normal(size=rows),
        )
        margins = np.broadcast_to(skill, 2)[noise] / 2 + 0.8 * hardness + 0.6 * self.random.normal(size=rows)
        return pd.DataFrame(
            {
                "id": [f"{clips}-{row}" for row in range(rows)],
                "label": labels,
                "score": (1 / (1 + np.exp(-(2 * labels - 1) * margins))).round(2),
                "noise": np.take(["quiet", "music"], noise),
                "voice": np.arange(rows) % 30,
            }
        )

    def add(self, model, data, *, seed=None, fold=None, **options):
        self.count += 1
        params = {"model": model, "seed": seed, "fold": fold}
        options.setdefault("name", f"{model}-{self.count}")
        options.setdefault("params", {name: value for name, value in params.items() if value is not None})
        frame = data if isinstance(data, pd.DataFrame) else self.frame(data)
        return self.archive.record(frame, experiment="s", **{"search": False, **options})

    def report(self, **options):
        return self.archive.rank("s", **{"by": "model", "metric": "accuracy", **options})

    def rank(self, **options):
        """The JSON, once page one has been worded in both languages."""
        report = self.report(**options)
        report.save("ranking.md", lang="zh")
        page = report.save("ranking.html").read_text()
        found = report.to_dict()
        found["standings"] = {each["name"]: each["standing"] for each in found["candidates"]}
        found["codes"] = [each["code"] for each in found["warnings"]]
        return found | {
            "text": html.unescape(page[page.index("<h1") :].partition(">")[2]),
            "blockers": found["ship"]["blockers"],
        }


@pytest.fixture
def sweep():
    return Sweep()
