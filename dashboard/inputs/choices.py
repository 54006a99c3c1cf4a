"""An option for a file's reader, such as `dayfirst=true`, in the words of a button."""

from __future__ import annotations

from functionz.core.text import shorten

_WHOLE = {
    "dayfirst=true": "Day first",
    "dayfirst=false": "Month first",
    "decimal=point": "The point marks decimals",
    "decimal=comma": "The comma marks decimals",
    "serial_dates=true": "They are dates",
    "serial_dates=false": "They are numbers",
    "totals=drop": "Leave that row out",
    "totals=keep": "Keep that row",
    "encoding=cp1252": "Western European",
    "encoding=cp1250": "Central European",
    "encoding=cp1251": "Cyrillic",
    "encoding=cp1253": "Greek",
    "encoding=cp1254": "Turkish",
    "encoding=gb18030": "Simplified Chinese",
    "encoding=big5": "Traditional Chinese",
    "encoding=cp932": "Japanese",
    "encoding=cp949": "Korean",
    "encoding=mac_roman": "Old Mac",
}
_BY_NAME = {
    "sheet": "Use the sheet “{}”",
    "key": "Use the list “{}”",
    "delimiter": "Split at each {}",
    "header": "Line {} has the names",
    "missing": "Take “{}” as blank",
    "text": "Keep “{}” as text",
}


def choice_label(option: str) -> str:
    name, _, value = option.partition("=")
    return _WHOLE.get(option) or _BY_NAME.get(name, "{1}: {0}").format(shorten(value, 40), name)
