"""Pure functions on text. Each is stored as a code record and runs in the sandbox."""

import difflib
import re
import unicodedata
from collections import Counter

_HAN = "\u3400-\u4dbf\u4e00-\u9fff"


def split_words(text: str) -> list[str]:
    """The words of a text, without punctuation. Each Chinese character is a word.

    Args:
        text: Text in any script.
    """
    text = unicodedata.normalize("NFC", text)
    # Python's \w leaves out the vowel signs of Hindi, Thai and others.
    marks = "".join(sign for sign in set(text) if unicodedata.category(sign).startswith("M"))
    word = rf"[^\W_{_HAN}](?:[^\W_{_HAN}]|[{marks}\u200c\u200d])*"
    return re.findall(rf"[{_HAN}]|{word}(?:['’-]{word})*", text)


def word_frequencies(text: str, top: int = 10) -> dict[str, int]:
    """The commonest words of a text with how often each occurs, ignoring case.

    Args:
        text: Text in any script.
        top: How many words to give.
    """
    return dict(Counter(word.lower() for word in split_words(text)).most_common(top))


def find_matches(text: str, pattern: str) -> list[str]:
    """Every part of a text that matches a regular expression.

    Args:
        text: The text to search.
        pattern: A Python regular expression.
    """
    return [found[0] for found in re.finditer(pattern, text, re.MULTILINE)]


def replace_matches(text: str, pattern: str, replacement: str) -> str:
    """A text with every match of a regular expression replaced.

    Args:
        text: The text to change.
        pattern: A Python regular expression.
        replacement: What to put in its place. It may refer to the pattern's groups.
    """
    return re.sub(pattern, replacement, text, flags=re.MULTILINE)


def diff_texts(before: str, after: str) -> str:
    """The lines that differ between two texts, as a unified diff. Empty when none does.

    Args:
        before: The older text.
        after: The newer text.
    """
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), "before", "after", lineterm="")
    return "\n".join(lines)
