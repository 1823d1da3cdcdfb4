"""Which predictions are no answer at all. The readers and the analysis must agree on it."""

from collections.abc import Collection

# Stands among the codes of the predictions, in a run recorded with --unanswered-is-wrong, given or taken.
NO_ANSWER = -1
# Heads their column in a confusion table.
NO_ANSWER_NAME = "(no answer)"

_WORDS_FOR_NEGATIVE = {"0", "-1", "false", "no", "neg", "negative", "other", "others", "rest", "其他", "否"}


def stray_answers(
    predicted: Collection[str], true: Collection[str], named: Collection[str], positive: str | None
) -> set[str]:
    """The predictions that are none of the true classes, the `named` ones or the positive one."""
    strays = set(predicted).difference(true, named, [positive])
    rejections = set(predicted) - {positive}
    if positive is not None and len(rejections) == 1:
        # A detector has one word for "not it", which the labels need not use.
        is_one_sided = positive not in true or len(true) == 1
        if is_one_sided or min(rejections).casefold() in _WORDS_FOR_NEGATIVE:
            return set()
    return strays


def are_wordy(strays: Collection[str], classes: Collection[str]) -> bool:
    """Whether one of these predictions is too long to be another class."""
    return max(map(len, strays)) > max(2 * max(map(len, classes), default=0), 12)
