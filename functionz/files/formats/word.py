"""Word's docx, through python-docx."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from functionz.files.formats.archives import check_package
from functionz.files.formats.member import Cells, Member

if TYPE_CHECKING:
    from docx.oxml.xmlchemy import BaseOxmlElement

# By path, since python-docx's own lists pass over content controls and tracked insertions.
_BLOCKS = ".//*[self::w:p or self::w:tbl][not(ancestor::w:tbl or ancestor::w:p)]"
_RUNS = ".//w:r[not(ancestor::w:del or ancestor::w:moveFrom or ancestor::*[local-name() = 'Fallback'])]"
_WIDEST = 63  # columns, in Word


def names(member: Member) -> list[str]:
    return [f"table {number}" for number, _ in enumerate(_tables(member), 1)]


def cells(member: Member, name: str) -> Cells:
    rows = list(_rows(_tables(member)[int(name.split()[1]) - 1]))
    width = max(map(len, rows), default=0)
    return [[cell or None for cell in row] + [None] * (width - len(row)) for row in rows]


def text(member: Member) -> str:
    """Paragraphs and tables in their order, with a tab between a row's cells."""
    parts = (
        "\n".join(map("\t".join, _rows(block))) if _is_table(block) else _written(block)
        for block in _blocks(member)
    )
    return "\n\n".join(filter(str.strip, parts))


def _blocks(member: Member) -> list[BaseOxmlElement]:
    import docx

    check_package(member)
    with member.path.open("rb") as file:
        return list(docx.Document(file).element.body.xpath(_BLOCKS))


def _is_table(block: BaseOxmlElement) -> bool:
    return str(block.tag).endswith("}tbl")


def _tables(member: Member) -> list[BaseOxmlElement]:
    return list(filter(_is_table, _blocks(member)))


def _rows(table: BaseOxmlElement) -> Iterator[list[str]]:
    """A merged cell's text stands in its first place only, as in a workbook."""
    for row in table.xpath("./w:tr | ./w:sdt/w:sdtContent/w:tr"):
        found = [""] * min(row.grid_before, _WIDEST)
        for cell in row.xpath("./w:tc | ./w:sdt/w:sdtContent/w:tc"):
            found.append(" ".join(" ".join(map(_written, cell.xpath(".//w:p"))).split()))
            found += [""] * min(cell.grid_span - 1, _WIDEST)
        yield found


def _written(paragraph: BaseOxmlElement) -> str:
    return "".join(run.text for run in paragraph.xpath(_RUNS))
