"""Telling libpq's `host=db dbname=runs` from the name of a file."""

import os
import re
from pathlib import Path

KEYWORD = (
    r"(?:host|hostaddr|port|dbname|user|password|passfile|service|options|application_name|connect_timeout"
    r"|client_encoding|channel_binding|target_session_attrs|load_balance_hosts|(?:ssl|gss|krb|keepalives|require)\w*)"
)
# Other drivers' words are matched too, so that they are refused. A path such as user=me/runs.db is not.
_OPENING = re.compile(rf"\s*(?:{KEYWORD}|server|database)\s*=(?![^/\s]+/\S*$)", re.IGNORECASE)


def is_connection_string(location: str, folder: Path = Path()) -> bool:
    """Whether a location is one of libpq's strings, and no file.

    The first release made a SQLite file of such a name. Where there is one, it holds someone's runs.
    """
    return bool(_OPENING.match(location)) and not os.path.isfile(folder / location)  # noqa: PTH113, never raises
