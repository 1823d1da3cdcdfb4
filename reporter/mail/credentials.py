"""What proves who is sending: a password, or an OAuth access token."""

import re
import subprocess
from dataclasses import dataclass, field

from reporter.errors import DeliveryError

_COMMAND_SECONDS = 120


@dataclass(frozen=True)
class Password:
    user: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class Token:
    user: str
    token: str = field(repr=False)


@dataclass(frozen=True)
class TokenCommand:
    """A command that prints a token. One lasts about an hour, so it is run for each connection."""

    user: str
    command: str = field(repr=False)

    def run(self) -> Token:
        """Fetches a token. The command and its output may hold secrets, so an error repeats neither."""
        try:
            finished = subprocess.run(
                self.command,
                shell=True,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                timeout=_COMMAND_SECONDS,
                check=True,
            )
        except subprocess.TimeoutExpired:
            problem = f"did not finish within {_COMMAND_SECONDS} s"
        except subprocess.CalledProcessError as error:
            problem = f"ended with status {error.returncode}"
        else:
            token = finished.stdout.decode(errors="replace").strip()
            if is_token(token):
                return Token(self.user, token)
            problem = "must print the access token and nothing else"
        raise DeliveryError(f"The command in REPORTER_SMTP_TOKEN_COMMAND {problem}.")


Login = Password | Token | TokenCommand


def is_token(text: str) -> bool:
    """Whether it is one word of printable ASCII. A provider's whole JSON answer is not, as it has quotes.

    Nor is what jq, Python or JavaScript prints for a field that is missing.
    """
    return re.fullmatch(r"[!#-~]+", text) is not None and text.lower() not in ("null", "none", "undefined")
