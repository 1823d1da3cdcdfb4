"""What went wrong with a request, as a status and the code of its advice."""

import logging
import traceback
from dataclasses import dataclass, field

from werkzeug.exceptions import HTTPException

from reporter.errors import ArchiveError, GoneError, InputError, NoArchiveError, OutputError
from reporter.render.text import without_commands
from reporter.store.database import DamageError

_LOG = logging.getLogger(__name__)


class RefusedError(Exception):
    """A request that the server will not carry out. `code` says why, and `numbers` fill the advice."""

    def __init__(self, code: str, **numbers: int) -> None:
        super().__init__(code)
        self.code, self.numbers = code, numbers


_STATUS = {
    "input": 400,
    "host": 400,
    "pick_two": 400,
    "pick_several": 400,
    "too_many_runs": 400,
    "too_many_rows": 400,
    "too_long_a_file": 400,
    "password": 401,
    "gone": 404,
    "no_archive": 404,
    "no_page": 404,
    "read_only": 405,
    "fault": 500,
    "busy": 503,
    "damaged": 503,
    "unreachable": 503,
    "output": 503,
}
_HEADERS = {
    "password": {"WWW-Authenticate": 'Basic realm="reporter", charset="UTF-8"'},
    "read_only": {"Allow": "GET, HEAD"},
    "busy": {"Retry-After": "10"},
}
# The first that fits.
_CODES = {
    NoArchiveError: "no_archive",
    GoneError: "gone",
    InputError: "input",
    DamageError: "damaged",
    ArchiveError: "unreachable",
    OutputError: "output",
}


@dataclass(frozen=True)
class Problem:
    """Why a request failed.

    `detail` is the message that the command line would give, which holds no password.
    `of_http` is a refusal by HTTP's own rules, as of a range past a file's end. Its status and headers stay.
    """

    code: str
    detail: str = ""
    numbers: dict[str, int] = field(default_factory=dict)
    of_http: HTTPException | None = None

    @classmethod
    def of(cls, error: Exception) -> "Problem":
        if isinstance(error, RefusedError):
            return cls(error.code, numbers=error.numbers)
        if isinstance(error, HTTPException):
            code = {404: "no_page", 405: "read_only", 500: "fault"}.get(error.code or 0)
            return cls(code) if code else cls("input", of_http=error)
        for kind, code in _CODES.items():
            if isinstance(error, kind):
                return cls(code, str(error))
        _LOG.error("A page failed.\n%s", "".join(traceback.format_exception(error)).rstrip())
        return cls("fault")

    @property
    def plain_detail(self) -> str:
        """The message without its sentences that name a command or an option."""
        return without_commands(self.detail)

    @property
    def status(self) -> int:
        return (self.of_http and self.of_http.code) or _STATUS[self.code]

    @property
    def headers(self) -> dict[str, str]:
        return dict(self.of_http.get_headers()) if self.of_http else _HEADERS.get(self.code, {})

    @property
    def is_the_readers_to_correct(self) -> bool:
        return self.code == "gone" or (self.status == 400 and not self.is_for_a_stranger)

    @property
    def is_for_a_stranger(self) -> bool:
        """Whether the reader was not let in, and so is told nothing of the archive or its owner."""
        return self.code in ("host", "password")
