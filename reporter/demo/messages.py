"""Simulated classifiers of customers' messages. Texts are made of parts, and some labels are flipped."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import softmax

from reporter.demo.simulate import Version

DATASET = "simulated messages"
_MESSAGES = 2400
_FLIPPED = 0.03
# Each topic has its sentences, and the topic that it is most easily taken for.
_TOPICS = {
    "billing": (
        "returns",
        (
            "I was charged twice for the {}.",
            "The invoice for my {} shows the wrong amount.",
            "Why did the {} cost more than it said at checkout?",
            "My card was declined when I paid for the {}.",
        ),
    ),
    "delivery": (
        "product",
        (
            "The {} has still not arrived.",
            "Tracking for my {} stopped days ago.",
            "The courier left the {} at the wrong door.",
            "When will the {} be shipped?",
        ),
    ),
    "product": (
        "delivery",
        (
            "How do I clean the {}?",
            "Does the {} come in other colours?",
            "The manual of the {} is hard to follow.",
            "Is there a spare part for the {}?",
        ),
    ),
    "returns": (
        "billing",
        (
            "I would like to send the {} back.",
            "Can I exchange the {} for another one?",
            "Where do I get a return label for the {}?",
            "The {} does not suit me, so please collect it.",
        ),
    ),
}
_GOODS = "kettle lamp backpack blender jacket chair tent speaker rug toaster".split()  # noqa: SIM905
_OPENINGS = ("Hello.", "Hi there.", "Good morning.", "Dear team,", "")
_ASIDES = (
    "It was meant as a present.",
    "I have written about this before.",
    "I have been a customer for years.",
    "Nobody answered when I rang.",
    "I am away for most of next week.",
    "Please answer as soon as you can.",
)
_STUMBLING_BLOCK = "I had a voucher."
# The date, the model, its skill, and what a long message costs it. Every one stumbles over vouchers.
_PLANS = (
    ("2026-02-16", "tf-idf", 2.6, 0.0),
    ("2026-03-23", "fasttext", 2.8, 0.0),
    ("2026-04-27", "bert-base", 3.2, 0.0),
    ("2026-06-15", "bert-large, 32 tokens", 4.7, 2.7),
)


def message_versions() -> Iterator[Version]:
    """Four models. v4 is better on short messages, and cuts long ones short."""
    random, names = np.random.default_rng(6), list(_TOPICS)
    lookalike = np.array([names.index(other) for other, _ in _TOPICS.values()])
    topics = random.integers(len(names), size=_MESSAGES)
    stumbles = random.random(_MESSAGES) < 0.05
    texts = [_message(names[topic], has, random) for topic, has in zip(topics, stumbles, strict=True)]
    is_long = np.array([len(text) >= 150 for text in texts])
    labels = np.where(random.random(_MESSAGES) < _FLIPPED, lookalike[topics], topics)
    frame = pd.DataFrame({"id": [f"message-{row:04d}" for row in range(_MESSAGES)], "text": texts})
    frame["label"] = np.take(names, labels)
    shared = random.normal(size=(_MESSAGES, len(names)))
    for number, (date, model, skill, cut) in enumerate(_PLANS, start=1):
        logits = 0.6 * shared + 0.8 * np.random.default_rng(600 + number).normal(size=shared.shape)
        logits[np.arange(_MESSAGES), topics] += skill * np.where(stumbles, 0.35, 1) - cut * is_long
        chances = pd.DataFrame(softmax(1.6 * logits, axis=1).round(5), columns=names).add_prefix("prob_")
        yield Version(f"v{number}", date, {"model": model}, frame.join(chances))


def _message(topic: str, stumbles: bool, random: np.random.Generator) -> str:
    request = str(random.choice(_TOPICS[topic][1])).format(random.choice(_GOODS))
    asides = random.choice(_ASIDES, random.choice(4, p=(0.35, 0.3, 0.2, 0.15)), replace=False)
    parts = random.choice(_OPENINGS), *asides, request, _STUMBLING_BLOCK if stumbles else ""
    return " ".join(filter(None, (*parts, f"Order {random.integers(10_000, 100_000)}.")))
