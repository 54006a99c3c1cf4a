"""Whether a file stops in the middle of its last row, as one does that was copied while it was written."""

from __future__ import annotations

import re
from collections.abc import Sequence

from functionz.files.delimited import find_delimiter, split
from functionz.files.layout import footer_start
from functionz.files.sources import Source
from functionz.files.totals import label_of

_TAIL_BYTES = 16_384


def cut_line(source: Source) -> str:
    """The last line of a CSV if it is cut short, or else ""."""
    if source.member.kind != "text" or source.is_json:
        return ""
    source = source.in_utf8()
    with source.member.path.open("rb") as file:
        start = file.seek(max(file.seek(0, 2) - _TAIL_BYTES, 0))
        text = file.read().decode("utf-8-sig", "ignore").replace("\r\n", "\n").replace("\r", "\n")
    delimiter = source.options.delimiter or find_delimiter(source.head()) or ","
    lines, _ = split(text.partition("\n")[2] if start else text, source.name, delimiter)
    if len(lines) < 3:
        return ""
    last, others = lines[-1], [line.cells for line in lines[1:-1]]
    width = len(others[-1])
    if label_of(last) or footer_start(lines, width) < len(lines):
        return ""
    is_open = not text.endswith("\n")
    if len(last.cells) < width:
        is_cut = is_open or all(len(cells) >= width for cells in others)
    else:
        above = [cells[-1] for cells in others if len(cells) == width]
        is_cut = is_open and _is_stump(last.cells[-1], above)
    return delimiter.join(last.cells) if is_cut else ""


def _is_stump(cell: str, above: Sequence[str]) -> bool:
    """Whether it looks like the start of a cell such as those above it. Many files just lack a line end."""
    if cell in above:
        return False
    if not re.fullmatch(r"-?[\d.,]+", cell):
        return any(other.startswith(cell) for other in above)
    decimals = {
        len(other) - len(other.rstrip("0123456789")) for other in above if re.search(r"[.,]\d+$", other)
    }
    always_has_decimals = len(above) > 2 and all(re.search(r"\d[.,]\d+$", other) for other in above if other)
    own = len(found[1]) if (found := re.search(r"[.,](\d*)$", cell)) else 0
    if decimals and always_has_decimals and own < min(decimals):
        return True
    return len(cell) + (len(above) < 10) < min(map(len, filter(None, above)), default=0)
