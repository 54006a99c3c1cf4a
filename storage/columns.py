"""Column types that hold any Python text or value, on SQLite and PostgreSQL alike."""

from __future__ import annotations

import re
from typing import Any

from sqlalchemy import BigInteger, Dialect, Integer, Text, TypeDecorator

from functionz.core import values

# PostgreSQL refuses NUL, and no driver can send half a surrogate pair. U+FFFF is the escape.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff\uffff]")
_ESCAPED = re.compile("\uffff([0-9a-f]{4})")

Serial = BigInteger().with_variant(Integer, "sqlite")


def escaped(text: str | None) -> str | None:
    return text and _UNSTORABLE.sub(lambda found: f"\uffff{ord(found[0]):04x}", text)


class AnyText(TypeDecorator[str]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return escaped(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return value and _ESCAPED.sub(lambda found: chr(int(found[1], 16)), value)


class Value(TypeDecorator[Any]):
    """Tagged JSON."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str:
        return values.dumps(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else values.loads(value)
