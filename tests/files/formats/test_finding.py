import gzip
import os
import struct
import tempfile
import zipfile
import zlib
from pathlib import Path

import pytest

from functionz.core import limits
from functionz.core.errors import InputError, TooLarge
from functionz.files.formats import as_utf8, document_text, lent_paths, members, sheet_names, size_of
from tests.files.samples import database, docx, hearing, pdf, printed, xlsx, zipped
from tests.services import needs_symlinks


def texts(path):
    return {member.name: document_text(member) for member in members(path)}


def write(**files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@needs_symlinks
def test_a_folder_and_a_glob_give_their_own_files_in_order():
    clutter = ["in/.env", "in/~$b.xlsx", "in/.git/config", "in/__MACOSX/a.csv"]
    write(**dict.fromkeys([*clutter, "secret", "in/b.csv", "in/a.csv", "in/old/c.csv", "in/d[1].txt"], "x"))
    assert list(texts("in")) == ["a.csv", "b.csv", "d[1].txt", "old/c.csv"]
    assert list(texts("in/*.csv")) == ["a.csv", "b.csv"]
    assert list(texts("in/**/*.csv")) == ["a.csv", "b.csv", "old/c.csv"]
    assert list(texts("in/d[1].txt")) == ["d[1].txt"]
    assert (size_of("in"), size_of("in/*.csv"), size_of("missing")) == (4, 2, 0)
    assert lent_paths("in/old") == [Path("in/old").absolute()]
    assert lent_paths("in/old/*.csv") == [Path("in/old/c.csv").absolute()]
    Path("in/link.csv").symlink_to("../secret")
    with hearing() as heard:
        assert "link.csv" not in texts("in")
        assert [path.name for path in lent_paths("in/*.csv")] == ["a.csv", "b.csv"]
    assert heard == ["warning: link.csv is left out: it links to outside in."]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("a.csv", "Cannot read a.csv: (No such file|File not found|The system cannot find)"),
        ("*.csv", "No file matches"),
        ("e", "holds no files"),
    ],
)
def test_nothing_to_read_is_said(path, cause):
    Path("e").mkdir()
    with pytest.raises(InputError, match=cause):
        members(path)


def test_content_decides_the_kind_and_not_the_name():
    Path("in").mkdir()
    xlsx("in/workbook.csv", One=[[1]])
    docx("in/docx.zip", "Hello")
    database("in/sqlite.txt", "create table t (a)")
    zipped("in/other.pptx", {"[Content_Types].xml": ""})
    Path("in/pdf").write_bytes(pdf(printed([["Hello"]])))
    Path("in/text.xls").write_text("PAR1,PK\n1,2\n")
    Path("in/text.dat").write_text("a,b\n", encoding="utf-16")
    Path("in/other.png").write_bytes(b"\x89PNG\r\n\x1a\n\x00\x00")
    Path("in/parquet.bin").write_bytes(b"PAR1\x15\x00PAR1")
    found = members("in")
    assert [member.kind for member in found] == [Path(member.name).stem for member in found]
    assert sheet_names(found[-1]) == ["One"]


def test_archives_open_inside_one_another_and_follow_a_change():
    inner = zipped(Path("inner.zip"), {"c.csv": "c"}).read_bytes()
    zipped("a.zip", {"b.csv.gz": gzip.compress(b"b"), "in.zip": inner, "__MACOSX/._b": "", "x/.DS_Store": ""})
    assert texts("a.zip") == {"b.csv": "b", "in.zip/c.csv": "c"}
    assert members("a.zip") == members("a.zip")
    zipped("a.zip", {"new.csv": "n" * 5000})
    Path("b.gz").write_bytes(gzip.compress(b"n" * 7000))
    assert (list(texts("a.zip")), size_of("a.zip"), size_of("b.gz")) == (["new.csv"], 5000, 7000)


def test_no_name_in_an_archive_leaves_the_temporary_folder(tmp_path):
    zipped("a.zip", {"../../up.csv": "1", f"{tmp_path}/root.csv": "2", "..\\back.csv": "3", "n" * 300: "4"})
    found = members("a.zip")
    assert sorted(map(document_text, found)) == ["1", "2", "3", "4"]
    assert {member.path.parents[2] for member in found} == {Path(tempfile.gettempdir())}
    assert not list(tmp_path.rglob("*.csv"))


def test_archives_are_refused_past_each_limit(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100_000)
    monkeypatch.setattr(limits, "INPUT_FILES", 20)
    zipped("large.zip", {"a": "0" * 100_001})
    zipped("many.zip", dict.fromkeys(map(str, range(21)), ""))
    zipped("together.zip", dict.fromkeys("ab", gzip.compress(b"0" * 60_000)))
    Path("large.gz").write_bytes(gzip.compress(b"0" * 100_001) + gzip.compress(b""))  # it claims to be empty
    Path("deep.gz").write_bytes(gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"a")))))
    write(**{f"many/{number}": "" for number in range(21)})
    counted = {"large.zip": "bytes", "together.zip": "bytes", "large.gz": "bytes"}
    for name, unit in (counted | {"many.zip": "files", "many": "files", "deep.gz": "archives"}).items():
        with pytest.raises(TooLarge, match=rf"{name}.* has [\d,]+ {unit}"):
            members(name)
    for part in ("xl/workbook.xml", "word/document.xml"):
        with pytest.raises(TooLarge, match="unpacked"):
            sheet_names(*members(zipped("office", {part: "0" * 100_001})))


def patched(path, offset, data):
    """With `data` in the first entry of its directory."""
    content = bytearray(Path(path).read_bytes())
    start = content.index(b"PK\x01\x02") + offset
    content[start : start + len(data)] = data
    Path(path).write_bytes(content)
    return path


@pytest.mark.parametrize("part", ["a.csv", "xl/workbook.xml"])
def test_a_zip_that_claims_less_than_it_holds_is_damaged(part):
    path = patched(zipped("a.zip", {part: "0" * 10**6}), 24, struct.pack("<I", 10))
    patched(path, 16, struct.pack("<I", zlib.crc32(b"0" * 10)))
    with pytest.raises(InputError, match="damaged"):
        sheet_names(*members(path))


def test_an_archive_that_cannot_be_opened_says_why():
    Path("cut.zip").write_bytes(zipped(Path("whole.zip"), {"a": "1"}).read_bytes()[:40])
    Path("cut.gz").write_bytes(gzip.compress(os.urandom(500))[:200])
    patched(zipped("locked.zip", {"a": "1"}), 8, b"\x01")
    zipped("odd.zip", {"a": "1"}, zipfile.ZIP_BZIP2)
    causes = {"cut.zip": "damaged", "cut.gz": "damaged", "locked.zip": "encrypted", "odd.zip": "packed by"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name} is {cause}"):
            members(name)


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_a_pipe_is_read_once_and_whole():
    out, into = os.pipe()
    os.write(into, b"a,b\n1,2\n")
    os.close(into)
    assert list(texts(f"/dev/fd/{out}").values()) == ["a,b\n1,2\n"]
    os.close(out)


def test_text_is_given_as_utf8_and_a_guess_is_told():
    text, path = "jméno\r\nDvořák\r\n", Path("a.csv").absolute()
    path.write_bytes(text.encode())
    assert as_utf8(*members(path)) == path
    for encoding in ("utf-16", "cp1250"):
        path.write_bytes(text.encode(encoding))
        with hearing() as heard:
            assert as_utf8(*members(path)).read_bytes() == text.encode()
        assert ["read as Windows-1250" in note for note in heard] == [True] * (encoding == "cp1250")
    assert as_utf8(*members(path), "cp1252").read_bytes() == text.replace("ř", "ø").encode()
    with pytest.raises(InputError, match="is not text in utf-8"):
        as_utf8(*members(path), "utf-8")
