"""What counts as personal: a column, by its name or its content, and a contact detail within a text."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from reporter.masking import MASK
from reporter.measure.person_names import has_shape_of_full_name, is_chinese_name, is_known_name

_MAIL = (
    r"(?:[A-Za-z0-9À-ɏ._%+'-]{1,64}|[一-鿿]{1,4})(?:[@＠]|%40)(?![1-9]x\.)"
    r"(?:[A-Za-z0-9À-ɏ-]{1,63}\.){1,8}[A-Za-z]{2,24}"
)
# With a country code; a Chinese mobile; North American; and three forms with a trunk prefix.
_PHONE = r"""
    (?<![0-9A-Za-z]) \(?[+＋][1-9] (?!\d*\.\d+(?![\d.])) (?:[ ().-]{0,2}\d){7,14} (?!\d)
  | (?<!\d)(?<!\d\.) (?:(?:00)?86[ -]?)? [1１][3-9３-９]\d[ -]?\d{4}[ -]?\d{4} (?![\da-fA-F])
  | (?<!\d)(?<!\d[.-]) (?: (?:1[ .-])? (?:\(\d{3}\)[ -]?|\d{3}[ .-]) \d{3}[ .-]\d{4}
      | (?:\(0[1-9]\d{0,3}\)[ ]?|0[1-9]\d{0,3}[ -]) (?:\d{3,4}[ -]\d{3,4}|\d{6,8})
      | 0[1-9](?:[ .]\d\d){4} | 07\d{9} ) (?![.-]?\d)
"""
_IDENTITY = r"""
    (?<![\d-]) (?: \d{3}-\d\d-\d{4} | [3-6]\d{3}(?:[ -]\d{4}){3}           # social security, a card
      | [1-8]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d{4}[\dXx] ) (?!-?\d)  # a Chinese identity card
"""
_CONTACT = re.compile(f"{_MAIL}|{_PHONE}|{_IDENTITY}", re.VERBOSE)
_ANNOUNCED_NUMBER = re.compile(
    r"(?P<before>(?:(?<![a-z])(?:call|phone|tel|mobile|cell|fax|whatsapp)|电话|手机|致电|拨打)"
    r"(?: me| us| number| is| at| on|号码|号|是|为|[ .:：#_-]){0,6})"
    r"(?!\d{4}-\d\d-\d\d)\d(?:[ -]?\d){6,13}(?!\d)",
    re.IGNORECASE,
)
# Every text that has a contact detail matches this, which is quick, and which Arrow can run too.
MAY_HOLD_A_CONTACT = r"[@＠]|%40|(?:[0-9０-９][ ().-]{0,2}){7}"
_MAY_HOLD_A_CONTACT = re.compile(MAY_HOLD_A_CONTACT)
_IBAN = re.compile(r"[A-Z]{2}\d\d[A-Z0-9]{11,30}")
_NUMERIC_CODE = re.compile(r"(?:\S*/)?[+-]?\d[\d :._/-]*(?:[eE][+-]?\d+|\.[A-Za-z]\w{1,3})?")
# A number so short before its point is no phone, card or name, however many digits follow.
_SMALL_NUMBERS = re.compile(r"(?:-?\d{1,6}(?:\.\d+)?(?:e[-+]?\d+)?\n)+")
_FLAG = re.compile(r"true|false|yes|no|[yn01是否有无]|[01]\.0", re.IGNORECASE)
_MISSING = {"", "na", "n/a", "nan", "none", "null", "unknown", "-", "未知"}

# These match the end of a column's name, in lower case with _ between its words.
_PERSON = (
    "person|customer|client|patient|user|speaker|talker|author|writer|employee|staff|student|teacher|doctor"
    "|physician|nurse|contact|caller|sender|recipient|owner|holder|cardholder|member|applicant|passenger"
    "|guest|driver|buyer|payee|payer|participant|subject|annotator|labell?er|reviewer|rater|assignee|manager"
)
_NUMBER = "(?:_?(?:number|num|no|nr|id))"


def _ending(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"(?:(?<![a-z])(?:{english})|{chinese})s?(?:_?\d)?$")


_NAMES = _ending(
    rf"(?:first|last|full|given|family|middle|maiden|sur|nick|real|legal|{_PERSON})_?name|[fl]name",
    "姓名|人名|用户名|客户名称?|昵称",
)
_ALWAYS = _ending(
    rf"(?:ssn|iban|passport|national_?id|id_?card|social_?security|tax_?id|drivers?_?licen[sc]e){_NUMBER}?"
    rf"|(?:account|acct|card|phone|telephone|mobile|tel|cell)_?(?:number|num|no|nr)|msisdn|ip_?addr(?:ess)?"
    r"|(?:e_?mail|mail|home|street|postal|mailing|billing|shipping)_?addr(?:ess)?|date_?of_?birth|dob",
    "(?:身份证|护照|证件)(?:号码?)?|(?:手机|电话|卡|账|帐|账户|微信|qq)号码?|住址"
    "|(?:邮箱|邮件|家庭|收货|联系|通讯)地址|联系(?:方式|电话)|出生日期",
)
# `phone` may hold a phoneme or a handset, and `account` a tier.
_IF_NUMBERS = _ending(
    "(?:tele|cell|mobile)?phone|tel|mobile|fax|whatsapp|contact|caller|(?:credit|debit|bank)?card",
    "电话|手机|银行卡",
)
_IF_NUMBERED = _ending(f"(?:(?:bank)?account|acct){_NUMBER}?", "账户|帐户")
# `email` may hold the message that is classified.
_IF_SHORT = _ending("e_?mail", "邮箱|电邮|电子邮件")
_IF_STREETS = _ending("address|addr", "地址")
_STREET = re.compile(r"\d.* [^\W\d]|[^\W\d] \d|[省市区县路街巷村].*[路街巷村号室]")
_OF_PEOPLE = _ending(f"{_PERSON}|agent|by", "人|客户|用户|患者|病人|作者|标注员|员工|学生|医生")
_OF_NAMES = re.compile("name|名字|名称")
_OF_THINGS = _ending(
    "(?:voice|model|product|item|brand|class|label|category|font|phrase|keyword|word|device|topic|intent|dish"
    "|city|location|place|region|store)(?:_?name)?",
    "(?:商品|产品|品牌|类别|型号|音色|唤醒词|菜|城市|地点|地区|门店)(?:名称?)?",
)
_OF_CODES = _ending("id|idx|index|key|code|sku|order|serial|timestamp|time|ts", "编号|单号|序号|时间戳?")
_WORDS_OF_PROSE, _CHARACTERS_OF_PROSE = 5, 60


def masked_contacts(text: str) -> str:
    """The text with *** for each mail address, phone number, card number and identity number."""
    if not _MAY_HOLD_A_CONTACT.search(text):
        return text
    return _ANNOUNCED_NUMBER.sub(rf"\g<before>{MASK}", _CONTACT.sub(MASK, text))


def holds_only_codes(values: Sequence[str]) -> bool:
    """Whether they are numbers, dates or numeric ids, of which a few look like phone numbers by chance."""
    if _are_small_numbers(values):
        return True
    values = _filled(values)
    return _share(values, _NUMERIC_CODE.fullmatch) >= 0.9 and _share(values, _CONTACT.search) < 0.8


def is_personal(name: str, values: Sequence[str]) -> bool:
    """Judges a column by its name and by some of its distinct values."""
    values = _filled(values)
    if all(map(_FLAG.fullmatch, values)):
        return False
    words = re.sub(r"\W+|(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFKC", name)).lower().strip("_")
    return bool(
        _ALWAYS.search(words)
        or (_NAMES.search(words) and not _are_numbered(values))
        or (_IF_NUMBERED.search(words) and _share(values, lambda text: _digits(text) >= 3) >= 0.5)
        or (_IF_NUMBERS.search(words) and _share(values, lambda text: _digits(text) >= 6) >= 0.5)
        or (_IF_SHORT.search(words) and _share(values, _is_prose) < 0.5)
        or (_IF_STREETS.search(words) and _share(values, _STREET.search) >= 0.5)
        or (not _are_small_numbers(values) and (_are_contacts(words, values) or _are_names(words, values)))
    )


def _are_numbered(values: Sequence[str]) -> bool:
    """Whether they differ only by a short number, as spk1 and spk2 do."""
    return len(values) > 1 and len({re.sub(r"\d{1,5}", "0", text) for text in values}) == 1


def _are_small_numbers(values: Sequence[str]) -> bool:
    """Whether all are numbers too short to be personal.

    Most features are, and one match tells so far sooner than the tests for each kind of value.
    """
    return bool(_SMALL_NUMBERS.fullmatch("\n".join([*values, ""])))


def _are_contacts(words: str, values: Sequence[str]) -> bool:
    if _share(values, str.isdigit) >= 0.9 and _OF_CODES.search(words):
        return False
    if len(values) >= 5 and _share(values, _has_check_digits) >= 0.9:
        return True
    return not holds_only_codes(values) and _share(values, _is_contact) >= 0.5


def _is_contact(text: str) -> bool:
    """Whether it is nothing but contact details, or a name before an address in angle brackets."""
    if len(text) > 200 or (rest := masked_contacts(text.removesuffix(".0"))) == text.removesuffix(".0"):
        return False
    return rest.endswith(f"<{MASK}>") or not re.search(r"\w", rest.removeprefix("mailto:"))


def _has_check_digits(text: str) -> bool:
    """Whether it has the check digits of a bank card (Luhn) or of an IBAN."""
    text = text.replace(" ", "").replace("-", "")
    if _IBAN.fullmatch(text):
        return int("".join(str(int(sign, 36)) for sign in text[4:] + text[:4])) % 97 == 1
    if not re.fullmatch(r"[2-6][0-9]{14,18}", text):
        return False
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(text)))
    return sum(sum(divmod(number, 10)) for number in weighted) % 10 == 0


def _are_names(words: str, values: Sequence[str]) -> bool:
    """Whether the values are people's names.

    Less proof is asked of a column whose name speaks of people or of names.
    """
    if _OF_THINGS.search(words):
        return False
    of_people = bool(_OF_PEOPLE.search(words))
    is_likely = of_people or bool(_OF_NAMES.fullmatch(words))
    if len(values) < 3 and not is_likely:
        return False
    # Categories, such as 白色 and 黄色 or "Speaker A" and "Speaker B", share a part.
    if _share(values, is_chinese_name) >= (0.5 if of_people else 0.7):
        return is_likely or min(len({text[end] for text in values}) for end in (0, -1)) >= 3
    if _share(values, is_known_name) >= (0.25 if is_likely else 0.5):
        return True
    is_varied = min(len({text.split()[end] for text in values}) for end in (0, -1)) >= 5
    # A subject may be a person, or a field such as World History.
    return (
        of_people and "subject" not in words and is_varied and _share(values, has_shape_of_full_name) >= 0.8
    )


def _filled(values: Sequence[str]) -> list[str]:
    return [text for text in map(str.strip, values) if text.lower() not in _MISSING]


def _share(values: Sequence[str], holds: Callable[[str], object]) -> float:
    return sum(bool(holds(text)) for text in values) / len(values) if values else 1.0


def _digits(text: str) -> int:
    return sum(map(str.isdigit, text))


def _is_prose(text: str) -> bool:
    is_chinese = len(re.findall("[一-鿿]", text[:_CHARACTERS_OF_PROSE])) > 2 * _WORDS_OF_PROSE
    return len(text.split()) >= _WORDS_OF_PROSE or is_chinese
