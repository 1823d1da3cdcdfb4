"""Keeping passwords, tokens and keys out of messages and out of what describes a run.

Every message passes through `masked_message`: an error when it is made, a log record when it is logged, and
on the command line all that goes to standard error.
"""

import logging
import os
import re
from functools import lru_cache

MASK = "***"

_VARIABLES = (
    "REPORTER_SERVE_PASSWORD",
    "REPORTER_SMTP_PASSWORD",
    "REPORTER_SMTP_TOKEN",
    "PGPASSWORD",
    "MLFLOW_TRACKING_PASSWORD",
    "MLFLOW_TRACKING_TOKEN",
    "DATABRICKS_TOKEN",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
)
# These match the end of a name in snake_case.
_PASSWORD_NAME = re.compile(
    r"(password|passwd|passphrase|(?<![a-z])(pwd|secret|credentials?|authorization|cookie)"
    r"|(db|database|smtp|mail|user|admin|proxy)_?pass|(client|api|app)secret"
    r"|(api|access|secret|private|account|auth|license|subscription|signing|encryption|master"
    r"|aws|azure|openai|anthropic|wandb|comet|hf)_?keys?)(_?\d+)?$"
)
_TOKEN_NAME = re.compile(r"((?<![a-z])|api|auth|access|hf)token(_?\d+)?$")
_VOCABULARY_NAME = re.compile(
    r"(?<![a-z])(pad|padding|bos|eos|sos|eot|unk|oov|sep|cls|mask|blank|special|start|end|stop|class|label"
    r"|positive|negative|image|audio|prefix|suffix|pooling|per)_token$"
)
_SWITCH = re.compile(r"|true|false|none|null", re.IGNORECASE)
# What a language model calls a token: <pad>, [CLS], a count or a short word.
_VOCABULARY_VALUE = re.compile(r"[<\[].*[>\]]|-?[\d.]{1,7}|[^\W\d]{1,5}|\W+")

# One slash is enough, since pathlib folds two into one. On the web, a token may stand in place of the user.
_WEB_ACCOUNT = re.compile(r"(?P<before>https?:/{1,2})[^\s/?#:]{1,4096}(?=@)", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(
    r"""
    (?P<before> (?P<web>https?:/{1,2}) | (?<=[a-z0-9]{2}):/{1,2}(?P<user>[^\s/:\[]{0,256}):(?![/\\]\w+[/\\]) )
    (?(web) [^\s/:\[]{0,4096}: )
    (?: (?!\d+/[^\s@]{0,4096}[?/]) \S{0,4096} (?=@(?!sha256:))  # People forget to escape @, / and ? in it,
      | (?!\d+(?!\w)) [^\n@]{1,256} (?=@(?!sha256:))            # and spaces.
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_PASSWORD_WITHOUT_SCHEME = re.compile(
    r"(?<![^\s'\"(=])(?P<before>[\w.-]{1,64}:)[^\s/]{1,256}(?=@(?!sha256:)[\w.-]+(?:/|:\d))"
)
# name=value in a query, a connection string or a command line; 'name': 'value' in JSON or a Python dict.
_NAME = re.compile(
    r"""
    (?<![\w.-]) (?: (?P<assigned>[\w.-]{1,80}) [ ]?=[ ]?
                  | (?P<quoted>[\w.-]{1,80}) \\?["']:[ ]?
                  | (?P<option>--[\w-]{1,80}) [ ](?!-)
                  | ^[ ]*(?P<yaml>[\w.-]{1,80}):[ ](?=\S+$) )
    """,
    re.VERBOSE | re.MULTILINE,
)
_VALUE = re.compile(
    r"""(?P<quote>\\?["'])(?P<text>(?:\\.|[^\\\n])*?)(?P=quote)|(?:(?!;\w+=)[^\s&])+(?<![.,;:)}'"])"""
)
_SIGNED_QUERY = re.compile(
    r"(?P<before>[?&](?:key|sig|auth|token|(?:x-\w+-)?signature)=)[^\s&'\")]+(?<![.,:])", re.IGNORECASE
)
_BEARER = re.compile(r"(?P<before>\bBearer |Authorization: (?:Basic|Token) )[\w.~+/=-]{8,}")
# Keys that their issuers mark: Hugging Face, OpenAI and Anthropic, GitHub, GitLab, Slack, Databricks, JWT.
_ISSUED = re.compile(
    r"(?P<before>)(?<![\w-])(?:hf_[A-Za-z0-9]{30,}|sk-(?=[\w-]*[A-Za-z0-9]{20})[\w-]{32,}|gh[pousr]_\w{30,}"
    r"|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[abprs]-[\w-]{20,}|dapi[0-9a-f]{32}"
    r"|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]+(?:-----END [A-Z ]*PRIVATE KEY-----)?)"
)


def is_secret(name: str, value: object) -> bool:
    """Whether a setting of this name and value is a credential. `max_tokens` and `pad_token` are none."""
    words = re.sub(r"\W+|(?<=[a-z])(?=[A-Z])", "_", name).lower()
    if _PASSWORD_NAME.search(words):
        return not _SWITCH.fullmatch(str(value))
    if _TOKEN_NAME.search(words) and not _VOCABULARY_NAME.search(words):
        return not (_SWITCH.fullmatch(str(value)) or _VOCABULARY_VALUE.fullmatch(str(value)))
    return False


@lru_cache(4096)
def masked_text(text: str) -> str:
    """The text with each secret that its form or its name gives away replaced by ***."""
    if "@" in text:
        text = _PASSWORD_IN_URL.sub(rf"\g<before>{MASK}", text)
        text = _WEB_ACCOUNT.sub(rf"\g<before>{MASK}", text)
        text = _PASSWORD_WITHOUT_SCHEME.sub(rf"\g<before>{MASK}", text)
    for pattern in (_SIGNED_QUERY, _BEARER, _ISSUED):
        text = pattern.sub(rf"\g<before>{MASK}", text)
    return _without_named_secrets(text)


def masked_message(text: str) -> str:
    """As `masked_text`, and without the credentials in the environment, which a server may quote back."""
    for name in _VARIABLES:
        secret = os.environ.get(name, "")
        # To mask a password such as "reporter" wherever that word stands would only give it away.
        if len(secret) >= (12 if secret.isalpha() else 6):
            text = text.replace(secret, MASK)
    return masked_text(text)


def _without_named_secrets(text: str) -> str:
    pieces, done = [], 0
    for name in _NAME.finditer(text):
        # The name alone decides whether to look for the end of the value, which may be far off.
        if name.start() < done or not is_secret(called := name[name.lastindex or 0], "any-value"):
            continue
        if value := _VALUE.match(text, name.end()):
            start, end = value.span("text" if value["quote"] else 0)
            if is_secret(called, text[start:end]):
                pieces += [text[done:start], MASK]
                done = end
    return "".join([*pieces, text[done:]])


class LogMasker(logging.Handler):
    """Masks each record on its way to the program's handlers. A filter would miss the child loggers."""

    def emit(self, record: logging.LogRecord) -> None:
        record.msg, record.args = masked_message(record.getMessage()), None
        # Having any handler switches off the one that prints warnings where a program has set up none.
        is_alone = logging.getLogger("reporter").handlers == [self] and not logging.root.handlers
        if is_alone and logging.lastResort and record.levelno >= logging.lastResort.level:
            logging.lastResort.handle(record)
