"""Header values that are 7-bit, folded, and read back as they were written.

`EmailMessage` is not trusted with these. Its folding adds and drops spaces in mixed Chinese and ASCII,
and it decodes any `=?...?=` in the text, line breaks included, before writing it out.
"""

import re
from collections.abc import Iterable
from email.header import Header
from email.headerregistry import Address

CRLF = "\r\n"
CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]+")
LINE_LENGTH = 76

# A line may have 998 characters, and quoting can double a name.
_LONGEST_PLAIN_TEXT = 300


def one_line(text: str) -> str:
    return CONTROL_CHARACTERS.sub(" ", text).strip(" ")


def subject_value(subject: str) -> str:
    line = one_line(subject)
    return line if _is_plain(line) else _encoded(line, "Subject")


def addresses_value(addresses: Iterable[Address], header_name: str) -> str:
    return f",{CRLF} ".join(_mailbox(address, header_name) for address in addresses)


def _mailbox(address: Address, header_name: str) -> str:
    name = one_line(address.display_name)
    if _is_plain(name):
        return str(Address(name, address.username, address.domain))
    return f"{_encoded(name, header_name)}{CRLF} <{address.addr_spec}>"


def _is_plain(text: str) -> bool:
    return text.isascii() and "=?" not in text and len(text) <= _LONGEST_PLAIN_TEXT


def _encoded(text: str, header_name: str) -> str:
    """All of the text as encoded words, spaces too, so that a fold falls only where readers ignore it."""
    return Header(text, "utf-8", LINE_LENGTH, header_name).encode(linesep=CRLF)
