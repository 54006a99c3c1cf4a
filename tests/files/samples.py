"""Small files in each format, made when a test needs them."""

import sqlite3
import zipfile
from contextlib import closing, contextmanager

from functionz.files import remarks

PICTURE = "q 90 0 0 90 50 600 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


def xlsx(path, **sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def ods(path, rows, manifest=""):
    """`rows` is the XML of one sheet's rows."""
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    sheet = f'<office:spreadsheet><table:table table:name="One">{rows}</table:table></office:spreadsheet>'
    body = f"<office:body>{sheet}</office:body>"
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": f'<manifest:manifest xmlns:manifest="m">{manifest}</manifest:manifest>',
        "content.xml": f"<office:document-content {spaces}>{body}</office:document-content>",
    }
    return zipped(path, parts)


def zipped(path, parts, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def database(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


def docx(path, *blocks):
    """Each block is a paragraph's text or a table's rows."""
    from docx import Document

    document = Document()
    for block in blocks:
        if isinstance(block, str):
            document.add_paragraph(block)
            continue
        table = document.add_table(len(block), len(block[0]))
        for down, row in enumerate(block):
            for across, text in enumerate(row):
                table.cell(down, across).text = text
    document.save(path)
    return path


def printed(rows, rules=()):
    """A page of these rows. `rules` are the rows that have a line above them, in a grid."""
    marks = [
        f"BT /F 10 Tf {55 + 120 * across} {700 - 15 * down} Td ({text}) Tj ET"
        for down, row in enumerate(rows)
        for across, text in enumerate(row)
    ]
    if rules:
        edges = [50 + 120 * across for across in range(len(rows[0]) + 1)]
        levels = [711 - 15 * down for down in (*rules, len(rows))]
        marks += [f"{edges[0]} {level} m {edges[-1]} {level} l S" for level in levels]
        marks += [f"{edge} {levels[0]} m {edge} {levels[-1]} l S" for edge in edges]
    return "\n".join(marks)


def pdf(*pages, trailer=""):
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    for page in pages:
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{font}/Contents {len(objects) + 2} 0 R>>"
        )
        objects.append(f"<</Length {len(page)}>>\nstream\n{page}\nendstream")
    text, index = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{text}{index}trailer\n<</Root 1 0 R{trailer}>>\nstartxref\n{len(text)}\n%%EOF\n".encode()


@contextmanager
def hearing():
    """What the readers say meanwhile, as "level: text"."""
    heard = []

    class Listener(remarks.Audience):
        def hear(self, level, text):
            heard.append(f"{level}: {text}")

    token = remarks.current.set(Listener())
    try:
        yield heard
    finally:
        remarks.current.reset(token)
