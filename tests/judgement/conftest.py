import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import reporter


class Team:
    """One experiment of simulated runs, and every way to ask whether b may replace a."""

    def __init__(self):
        self.archive, self.random = reporter.Archive(), np.random.default_rng(0)

    def detectors(self, *skills, rows=1200, **columns):
        labels, shared = self.random.integers(2, size=rows), self.random.normal(size=rows)
        noises = (0.9 * shared + 0.44 * self.random.normal(size=rows) for _ in skills)
        scores = (
            expit(2 * (skill * (labels - 0.5) + noise)) for skill, noise in zip(skills, noises, strict=True)
        )
        return [self.table(labels, score=each, **columns) for each in scores]

    @staticmethod
    def table(labels, **columns):
        return pd.DataFrame({"id": [f"s{row}" for row in range(len(labels))], "label": labels, **columns})

    def record(self, name, frame, **options):
        self.archive.record(frame, **{"experiment": "e", "name": name, "search": False, **options})

    def pair(self, a, b, **options):
        self.record("a", a, **options)
        self.record("b", b, **options)

    def compare(self, **options):
        return self.archive.compare("e/a", "e/b", **options).to_dict()

    def gate(self, **options):
        return self.archive.check("e/b", baseline="e/a", **options).passed

    def blockers(self):
        """Those of `compare`, after checking that no other command says otherwise."""
        ship = self.compare()["ship"]
        history, ranking = self.archive.history("e").to_dict(), self.archive.rank("e", baseline="a").to_dict()
        (update,) = (
            each for each in self.archive.digest().to_dict()["experiments"] if each["experiment"] == "e"
        )
        assert (history["against_baseline"] or history["against_previous"])["ship"] == ship
        assert ranking["ship"]["recommended"] == (update["status"] == "better") == ship["recommended"]
        assert ship["recommended"] == (not ship["blockers"])
        assert ship["blockers"] == [code for check in ship["checks"] for code in check["blockers"]]
        return ship["blockers"]


@pytest.fixture
def team():
    return Team()
