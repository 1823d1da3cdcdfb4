"""Seeded, simulated model outputs. No real model or recording is behind them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

NOISES = ("quiet", "car", "street", "music")
FRUITS = ("apple", "banana", "pear", "watermelon", "other")
TOPICS = ("account", "billing", "bug", "delivery", "refund", "security")
_CLIPS = 6000
_SPEAKERS = 120
_PHOTOS = 2000
_SWEEP_CLIPS = 3000
_TICKETS = 3000
_COMMANDS = 8000
_PAYMENTS = 12_000


@dataclass(frozen=True)
class Version:
    name: str
    date: str
    params: dict[str, object]
    frame: pd.DataFrame


def wake_word_versions() -> Iterator[Version]:
    """Six detectors. v5 is better than v4 overall and misses more over music; v6 mends that."""
    # How far wake words stand out in each of NOISES, and how far other sounds stand back.
    plans = (
        ("2026-01-12", {"model": "cnn-small", "lr": 0.01, "augment": "none"}, (2.3, 1.5, 1.3, 1.2), 2.0),
        ("2026-02-09", {"model": "cnn-small", "lr": 0.003, "augment": "none"}, (2.4, 1.6, 1.4, 1.3), 2.05),
        ("2026-03-16", {"model": "cnn-small", "lr": 0.003, "augment": "noise"}, (2.4, 1.9, 1.8, 1.6), 2.1),
        ("2026-04-20", {"model": "crnn", "lr": 0.003, "augment": "noise"}, (2.4, 1.8, 1.7, 1.8), 2.2),
        ("2026-05-18", {"model": "conformer", "lr": 0.001, "augment": "noise"}, (3.0, 2.6, 2.5, 1.05), 2.75),
        (
            "2026-06-22",
            {"model": "conformer", "lr": 0.001, "augment": "noise+music"},
            (3.0, 2.6, 2.5, 2.2),
            2.8,
        ),
    )
    clips = np.random.default_rng(1)
    said = clips.random(_CLIPS) < 0.35
    noise = clips.choice(len(NOISES), _CLIPS, p=(0.35, 0.27, 0.26, 0.12))
    seconds = np.where(said, 1.5, clips.uniform(20, 70, _CLIPS).round(1))
    difficulty = clips.normal(size=_CLIPS)
    # Some voices are harder than others, for wake words and other words alike.
    speaker = clips.integers(_SPEAKERS, size=_CLIPS)
    difficulty = 0.92 * difficulty + 0.4 * np.where(said, 1, -1) * clips.normal(size=_SPEAKERS)[speaker]
    for number, (date, params, standing_out, standing_back) in enumerate(plans, start=1):
        luck = np.random.default_rng(100 + number).normal(size=_CLIPS)
        evidence = (
            np.where(said, np.take(standing_out, noise), -standing_back) + 1.08 * difficulty + 0.6 * luck
        )
        columns = {
            "id": [f"clip-{clip:04d}" for clip in range(_CLIPS)],
            "label": np.where(said, "wake", "other"),
            "score": (1 / (1 + np.exp(-2.2 * evidence))).round(6),
            "noise": np.take(NOISES, noise),
            "seconds": seconds,
            "speaker": [f"speaker-{each:03d}" for each in speaker],
        }
        yield Version(f"v{number}", date, dict(params), pd.DataFrame(columns))


def fruit_versions() -> Iterator[Version]:
    """Two classifiers. v2 is better overall and takes more pears for apples."""
    photos = np.random.default_rng(2)
    fruit = photos.choice(len(FRUITS), _PHOTOS, p=(0.26, 0.22, 0.16, 0.14, 0.22))
    dim = photos.random(_PHOTOS) < 0.3
    looks = photos.normal(size=(_PHOTOS, len(FRUITS)))
    plans = (("2026-03-02", "resnet18", 2.6, 0.5), ("2026-05-11", "convnext-tiny", 3.7, 2.9))
    for number, (date, model, skill, pear_as_apple) in enumerate(plans, start=1):
        logits = 0.9 * looks + 0.45 * np.random.default_rng(200 + number).normal(size=looks.shape)
        logits[np.arange(_PHOTOS), fruit] += skill - 0.6 * dim
        logits[fruit == FRUITS.index("pear"), FRUITS.index("apple")] += pear_as_apple
        odds = np.exp(2 * logits)
        frame = pd.DataFrame(
            (odds / odds.sum(axis=1, keepdims=True)).round(6), columns=[f"prob_{name}" for name in FRUITS]
        )
        frame.insert(0, "id", [f"photo-{photo:04d}" for photo in range(_PHOTOS)])
        frame.insert(1, "label", np.take(FRUITS, fruit))
        frame["light"] = np.where(dim, "dim", "daylight")
        yield Version(f"v{number}", date, {"model": model}, frame)


def sweep_runs() -> Iterator[tuple[str, Version]]:
    """Four recipes with three seeds each, on two test sets. The two conformers are equally good."""
    recipes = {
        "crnn": ((3.3, 2.6), {"size": "0.4M"}),
        "tc-resnet": ((3.55, 2.75), {"size": "0.3M"}),
        "conformer-s": ((4.1, 3.3), {"size": "0.9M"}),
        "conformer-m": ((4.1, 3.3), {"size": "3.1M"}),
    }
    random = np.random.default_rng(3)
    said, difficulty = random.random(_SWEEP_CLIPS) < 0.4, random.normal(size=_SWEEP_CLIPS)
    far = random.random(_SWEEP_CLIPS) < 0.4
    clips = pd.DataFrame(
        {
            "id": [f"clip-{clip:04d}" for clip in range(_SWEEP_CLIPS)],
            "label": np.where(said, "wake", "other"),
            "distance": np.where(far, "far", "near"),
        }
    )
    for model, (skills, params) in recipes.items():
        for seed in (1, 2, 3):
            luck = random.normal(0, 0.07)
            for place, skill in zip(("home", "car"), skills, strict=True):
                noise = 0.85 * difficulty + 0.53 * random.normal(size=_SWEEP_CLIPS)
                evidence = np.where(said, 0.5, -0.5) * (skill + luck) + 0.3 * said * (1 - 2 * far) + noise
                frame = clips.assign(score=(1 / (1 + np.exp(-2.5 * evidence))).round(6))
                about: dict[str, object] = {"model": model, "seed": seed, **params}
                yield f"simulated {place}", Version(f"{model}-{seed}-{place}", "2026-05-04", about, frame)


def ticket_versions() -> Iterator[Version]:
    """Two taggers of support tickets. v2 is better overall and overlooks more tickets about security."""
    tickets = np.random.default_rng(3)
    about = tickets.random((_TICKETS, len(TOPICS))) < (0.3, 0.28, 0.22, 0.2, 0.12, 0.07)
    by_chat = tickets.random(_TICKETS) < 0.35
    clarity = 0.6 * tickets.normal(size=(_TICKETS, 1)) + 0.7 * tickets.normal(size=about.shape)
    clarity -= 0.35 * by_chat[:, None]
    plans = (
        ("2026-03-09", "tf-idf", (1.2, 1.4, 0.9, 1.5, 0.8, 1.4), 1.9),
        ("2026-05-25", "distilbert", (1.8, 2.0, 1.6, 2.1, 1.5, 0.7), 2.3),
    )
    for number, (date, model, standing_out, standing_back) in enumerate(plans, start=1):
        luck = clarity + 0.45 * np.random.default_rng(300 + number).normal(size=about.shape)
        evidence = np.where(about, np.add(standing_out, luck), -standing_back - luck)
        frame = pd.DataFrame((1 / (1 + np.exp(-2 * evidence))).round(4), columns=TOPICS).add_prefix("score_")
        frame.insert(0, "id", [f"ticket-{ticket:04d}" for ticket in range(_TICKETS)])
        frame.insert(1, "labels", ["|".join(np.compress(flags, TOPICS)) for flags in about])
        frame["channel"] = np.where(by_chat, "chat", "email")
        yield Version(f"v{number}", date, {"model": model}, frame)


def command_versions() -> Iterator[Version]:
    """Two detectors of spoken commands. v2 is better overall, and hides a fault in one pair of columns."""
    clips = np.random.default_rng(3)
    said = clips.random(_COMMANDS) < 0.45
    frame = pd.DataFrame({"id": [f"take-{take:04d}" for take in range(_COMMANDS)]})
    frame["label"] = said.astype(int)
    frame["device"] = clips.choice(("phone", "speaker", "tv", "car", "watch"), _COMMANDS)
    frame["accent"] = clips.choice(("north", "south", "east", "west", "abroad"), _COMMANDS)
    frame["room"] = clips.choice(("kitchen", "hall", "office", "outdoors"), _COMMANDS)
    frame["snr"] = clips.integers(0, 31, _COMMANDS)
    is_hidden = said & (frame["device"] == "watch").to_numpy() & (frame["accent"] == "south").to_numpy()
    difficulty = clips.normal(size=_COMMANDS)
    plans = (("2026-04-06", "distilled-s", 1.25, 0.0), ("2026-06-08", "distilled-m", 1.6, 1.45))
    for number, (date, model, skill, fault) in enumerate(plans, start=1):
        luck = np.random.default_rng(300 + number).normal(size=_COMMANDS)
        evidence = np.where(said, skill, -skill) - fault * is_hidden + 0.9 * difficulty + 0.45 * luck
        scores = (1 / (1 + np.exp(-2.5 * evidence))).round(6)
        yield Version(f"v{number}", date, {"model": model}, frame.assign(score=scores))


def fraud_versions() -> Iterator[Version]:
    """Two scorers of card payments, tested on far more fraud than they meet in use. v2 finds more of it."""
    payments = np.random.default_rng(5)
    is_fraud = payments.random(_PAYMENTS) < 0.08
    channel = payments.choice(("pos", "web", "app", "moto"), _PAYMENTS, p=(0.4, 0.3, 0.2, 0.1))
    frame = pd.DataFrame({"id": [f"payment-{payment:05d}" for payment in range(_PAYMENTS)]})
    frame["label"], frame["channel"] = np.where(is_fraud, "fraud", "genuine"), channel
    oddness = payments.normal(size=_PAYMENTS)
    plans = (("2026-04-13", "logistic", 2.5), ("2026-06-15", "boosted-trees", 3.15))
    for number, (date, model, skill) in enumerate(plans, start=1):
        luck = np.random.default_rng(500 + number).normal(size=_PAYMENTS)
        evidence = is_fraud * (skill - 0.8 * (channel == "moto")) + 0.9 * oddness + 0.44 * luck
        scores = (1 / (1 + np.exp(-2.4 * (evidence - 2.5)))).round(6)
        yield Version(f"v{number}", date, {"model": model}, frame.assign(score=scores))
