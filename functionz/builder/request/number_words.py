"""Numbers that a request gives in some other way than plain digits: "twenty-five", "minus 5", "37,5"."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

_FACTORS = {
    **{"dozen": 12, "hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9, "trillion": 10**12},
    **{"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8},
}
_FROM_ZERO = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen",
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth",
    "零 一 二 三 四 五 六 七 八 九",
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {
    word[:length]: number for number, word in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 4, 9)
}
_COUNTING: dict[str, float] = {
    **{word: number for words in _FROM_ZERO for number, word in enumerate(words.split())},
    **{word: tens * 10 for tens, word in enumerate(_TENS.split(), 2)},
    **{"两": 2, "half": 0.5},
}
_NUMBERS: dict[str, float] = {
    **_COUNTING,
    **_FACTORS,
    **MONTHS,
    **{"once": 1, "twice": 2, "double": 2, "triple": 3, "square": 2, "squared": 2, "cube": 3, "cubed": 3},
    **{"yearly": 1, "annually": 1, "annual": 1, "quarterly": 4, "monthly": 12, "weekly": 52, "daily": 365},
    **{"quarter": 0.25, "binary": 2, "octal": 8, "hex": 16, "hexadecimal": 16},
}
_IN_A_NUMBER = {*_COUNTING, *_FACTORS, "-", "and", "a", "point", "点"}
_MOST_WORDS = 12  # of one number

_DIGITS = r"(?<![\d.,])(?P<digits>\d{1,15}(?:,\d{3}){0,4}(?:\.\d{1,15})?)(?!\d)"
_SIGN = r"(?<![\d)%])(?<![\d)%]\s)(?:(?i:minus|negative)\s+[$€£¥]?|负|零下|[–－]|[-−][$€£¥])"
_FACTOR = rf"\s?(?P<factor>k|(?i:{'|'.join(_FACTORS)}))(?![A-Za-z克米瓦分])"
_QUALIFIED = re.compile(
    rf"(?P<sign>{_SIGN})?{_DIGITS}(?P<half>\s?½|\sand\sa\shalf)?(?:{_FACTOR})?"
    r"(?P<below>[^\d.,]{0,24}?below\s(?:zero|freezing))?"
)
_CONTINENTAL = re.compile(r"(?<!\d)-?(?:\d{1,3}(?:[.\s'’]\d{3}){1,5}|\d{1,15})(?:,\d{1,15})?(?!\d)")
_FRACTION = re.compile(r"(?<!\d)(?:(\d{1,9})\s)?(\d{1,9})/([1-9]\d{0,8})(?!\d)")


def numbers_in(words: Iterable[str]) -> set[float]:
    """What the words can stand for, each alone and with its neighbours."""
    said = [word.lower() for word in words]
    found = {_NUMBERS[word] for word in said if word in _NUMBERS}
    for counts, group in groupby(said, _IN_A_NUMBER.__contains__):
        run = [word for word in group if word not in ("-", "and", "a")][: 4 * _MOST_WORDS] if counts else []
        for start in range(len(run)):  # "between twenty and thirty-five" is one run of two numbers
            found |= {_spelled(run[start:end]) for end in range(start + 1, start + _MOST_WORDS)}
    if not {"minus", "negative", "below", "负", "下"}.isdisjoint(said):
        found |= {-number for number in found}
    if not {"percent", "cent"}.isdisjoint(said):
        found |= {number / 100 for number in found}
    return found


def qualified(text: str) -> Iterator[tuple[str, float]]:
    """Digits whose value the words around them change, as in "minus 5" and "2.5 million", with that value."""
    for found in _QUALIFIED.finditer(text):
        if found[0] != found["digits"]:
            number = float(found["digits"].replace(",", "")) + 0.5 * bool(found["half"])
            number *= _FACTORS.get(found["factor"].lower(), 1000) if found["factor"] else 1
            yield found["digits"], -number if found["sign"] or found["below"] else number


def other_readings(text: str) -> Iterator[tuple[str, float]]:
    """Stretches of digits, each with a value that it may have: 37,5 and 1 3/4, or the 30 of 10:30."""
    yield from qualified(text)
    for found in _CONTINENTAL.findall(text):
        yield found, float(re.sub(r"[.\s'’]", "", found).replace(",", "."))
    for fraction in _FRACTION.finditer(text):
        yield fraction[0], int(fraction[1] or 0) + int(fraction[2]) / int(fraction[3])
    for joined in re.findall(r"(?<![\d.])\d{1,15}(?:[-:,]\d{1,15})+", text):
        yield from ((joined, int(part)) for part in re.findall(r"\d+", joined))


def _spelled(words: list[str]) -> float:
    total, current = 0.0, 0.0
    for place, word in enumerate(words):
        if word in ("point", "点"):
            digits = (_COUNTING.get(digit, 0) / 10**n for n, digit in enumerate(words[place + 1 :], 1))
            return round(total + current + sum(digits), 9)
        if word not in _FACTORS:
            current += _COUNTING[word]
        elif word in ("hundred", "dozen"):
            current = (current or 1) * _FACTORS[word]
        elif total < _FACTORS[word]:  # 二十万: all that came before is multiplied
            total, current = (total + current or 1) * _FACTORS[word], 0
        else:
            total, current = total + (current or 1) * _FACTORS[word], 0
    return total + current
