"""Whether a text reads as a person's name, in English, pinyin or Chinese.

The lists hold only common names. That is enough, as a column is judged by the share of them in it.
"""

import re

_GIVEN = frozenset(
    """aaron abdul abigail adam adrian ahmed aisha alan albert alejandro alex alexander alexandra ali alice
    alicia allison amanda amelia amir amit amy ana andrea andrew angela anil anita ann anna anne anthony
    antonio arjun arthur ashley barbara ben benjamin beth betty beverly bill bob bobby brandon brenda brian
    brittany bruce bryan carl carla carlos carmen carol caroline carolyn catherine charles charlie charlotte
    cheryl chloe chris christina christine christopher claire clara craig cynthia dan daniel danielle dave
    david deborah debra denise dennis derek diana diane diego dmitri donald donna doris dorothy douglas dylan
    edward elena elijah elizabeth ella ellen emily emma eric erica erin ethan eugene eva eve evelyn fatima
    felix fiona frances francesco francisco frank fred gabriel gary george gerald giulia gloria grace greg
    gregory hannah hans harold harry hassan heather heidi helen henry hiroshi hugo ian ibrahim ingrid irene
    isaac isabel isabella ivan jack jacob jacqueline james jamie jane janet janice jason javier jean jeff
    jeffrey jennifer jeremy jerry jesse jessica jill jim joan joe john jonathan jorge jose joseph joshua joyce
    juan judith judy julia julie justin karen karl kate katherine kathleen kathryn katie kayla keith kelly
    kenji kenneth kevin kimberly kyle larry lars laura lauren lawrence leah lena leo liam linda lisa logan
    lori louis lucas lucy luis luke marco margaret maria marie marilyn mario mark martha martin mary matt
    matthew megan melissa mia michael michelle miguel mike mohamed mohammed monica muhammad nancy natalia
    natalie nathan nicholas nick nicole nina noah nora olga oliver olivia omar oscar pablo pamela patricia
    patrick paul paula pedro peggy peter philip pierre priya rachel rahul raj ralph randy ravi raymond rebecca
    richard robert roger ronald rosa roy russell ruth ryan sam samantha samuel sandra sanjay sara sarah scott
    sean sergei sharon shirley simon sofia sophia sophie stefan stephanie stephen steve steven susan teresa
    terry theresa thomas tiffany tim timothy tina todd tom tony tyler victor victoria vincent walter wayne
    wendy william yuki yusuf zachary zoe""".split()  # noqa: SIM905
)
_FAMILY = frozenset(
    """adams ahmed allen alvarez anderson bailey baker bennett brooks brown campbell carter castillo chavez
    clark collins cooper cox cruz davies davis diaz dubois edwards evans fernandez fischer flores foster
    garcia gomez gonzalez gupta gutierrez harris hernandez howard hughes ivanov jackson jimenez johnson jones
    kelly khan kim kowalski kumar lee lewis lopez martin martinez mendoza meyer miller mitchell moore morales
    morgan morris muller müller murphy myers nelson nguyen novak okafor ortiz parker patel perez peterson
    phillips ramirez ramos reyes richardson rivera roberts robinson rodriguez rogers ross rossi ruiz sanchez
    sanders santos sato schmidt schneider scott sharma silva singh smith stewart suzuki tanaka taylor thomas
    thompson torres tran turner walker watson weber williams wilson wong wright""".split()  # noqa: SIM905
)
_PINYIN_FAMILY = frozenset(
    """cai cao chen cheng deng ding dong du fang feng gao guo han he hu huang jiang li liang lin liu lu luo ma
    pan peng qian ren shen song sun tang tian wang wei wu xiao xie xu yang yao ye yu yuan zeng zhang zhao
    zheng zhong zhou zhu""".split()  # noqa: SIM905
)
_PINYIN = re.compile(r"(?:(?:[zcs]h|[b-df-hj-np-tw-z])[aeiou]{1,3}(?:ng|n)?){1,2}")
_CHINESE = re.compile(
    "(?:欧阳|司马|上官|诸葛|[王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任"
    "卢姚沈钟姜崔谭陆范汪廖石金韦贾夏付傅方邹熊白孟秦邱侯江尹薛闫阎段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严莫孔向常汤康易乔赖文施洪"
    "張劉陳楊黃趙吳孫馬羅鄭謝許韓鄧馮蕭葉蘇呂盧鍾])[一-鿿]{1,2}(?<![州市县省区色菜瓜])"
)
_TITLE = re.compile(r"(?:mrs?|ms|miss|dr|prof)\.? ", re.IGNORECASE)
_WORD = r"[^\W\d_]+(?:['’-][^\W\d_]+)?"
_WORDS = re.compile(rf"{_WORD}(?:(?:[,.]? |[._]){_WORD}){{0,3}}\.?")
_LONGEST = 50


def is_chinese_name(text: str) -> bool:
    return bool(_CHINESE.fullmatch(text.replace(" ", "")))


def is_known_name(text: str) -> bool:
    """Whether it is or starts with a common given name, or is a full name with a common family name."""
    if len(text) > _LONGEST or not _WORDS.fullmatch(text):
        return False
    words = re.findall(_WORD, text.lower())
    if "," in text:
        words.reverse()
    # A sentence may start with a name, as "mark as read" does.
    if len(words) > 2 and not has_shape_of_full_name(text):
        return False
    if _TITLE.match(text) or words[0] in _GIVEN:
        return True
    ends = (words[0], words[-1]), (words[-1], words[0])
    is_pinyin = any(family in _PINYIN_FAMILY and _PINYIN.fullmatch(given) for family, given in ends)
    return len(words) > 1 and (words[-1] in _FAMILY or is_pinyin)


def has_shape_of_full_name(text: str) -> bool:
    """Whether it has two to four words, of which the first and the last are capitalised."""
    words = re.findall(_WORD, text) if len(text) <= _LONGEST and _WORDS.fullmatch(text) else []
    return len(words) > 1 and words[0][0].isupper() and words[-1][0].isupper()
