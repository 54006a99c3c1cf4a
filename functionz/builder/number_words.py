"""Numbers that a request gives in words: "twenty-five", "March", "monthly"."""

from collections.abc import Iterable
from itertools import pairwise

MULTIPLIERS = {"k": 1000, "thousand": 1000, "million": 10**6, "billion": 10**9, "千": 1000, "万": 10**4}

_FROM_ZERO = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen",
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth",
    "零 一 二 三 四 五 六 七 八 九 十",
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_MONTHS = "january february march april may june july august september october november december"
_NUMBERS: dict[str, float] = {
    **{word: number for words in _FROM_ZERO for number, word in enumerate(words.split())},
    **{word: tens * 10 for tens, word in enumerate(_TENS.split(), 2)},
    **{word[:length]: number for number, word in enumerate(_MONTHS.split(), 1) for length in (3, 9)},
    **{word: factor for word, factor in MULTIPLIERS.items() if word != "k"},
    **{"hundred": 100, "百": 100, "dozen": 12, "两": 2, "half": 0.5, "quarter": 0.25},
    **{"once": 1, "twice": 2, "double": 2, "triple": 3, "square": 2, "squared": 2, "cube": 3, "cubed": 3},
    **{"yearly": 1, "annually": 1, "annual": 1, "quarterly": 4, "monthly": 12, "weekly": 52, "daily": 365},
    **{"binary": 2, "octal": 8, "hex": 16, "hexadecimal": 16},
}


def numbers_in(words: Iterable[str]) -> set[float]:
    spelled = [_NUMBERS[word] for word in map(str.lower, words) if word in _NUMBERS]
    sums = {a + b for a, b in pairwise(spelled) if a >= 10 > b}
    return {*spelled, *sums, *(a * b for a, b in pairwise(spelled) if b >= 10)}
