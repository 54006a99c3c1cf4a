"""A saved index gives what a new one would, whatever has happened to the library or the file since."""

import shutil

import pytest

from functionz.registry.search import catalog, index
from functionz.registry.search.snapshots import FOLDER
from functionz.storage.database import Database
from tests.registry.search.conftest import Shelf

QUERIES = ("automobile", "auto", "send an invoice", "rent", "天气", "weather tomorrow", "bill")


@pytest.fixture(autouse=True)
def saved_early(monkeypatch):
    monkeypatch.setattr(index, "_UNSAVED", 2)


@pytest.fixture
def read(monkeypatch):
    """The names that indexes have read from the database."""
    names, real = [], catalog.listings_since

    def spy(*arguments):
        found = real(*arguments)
        names.extend(listing.ref for listing in found)
        return found

    monkeypatch.setattr(catalog, "listings_since", spy)
    return names


def results(found_by):
    searches = [*({"query": query} for query in QUERIES), {"query": "", "tags": "money"}]
    hits = [found_by.search(**search) for search in searches]
    return [[(hit.ref, hit.description, hit.tags, round(hit.score, 4)) for hit in each] for each in hits]


@pytest.mark.databases("sqlite", "postgres")
def test_a_new_process_reads_only_what_changed_and_ranks_as_a_new_index(stocked, embedder, read, tmp_path):
    changes = (
        lambda: stocked.add("bill", "send an invoice", builtin=True),
        lambda: stocked.add("rent", "automatic \ud800 天气", tags=("money",)),
        lambda: stocked.archive("bill"),
        lambda: stocked.add("Rent", "hire an automobile", tags=("money", "cars")),
        lambda: stocked.archive("rent"),
    )
    lasting = stocked.index(embedder=embedder)
    results(lasting)
    for number, change in enumerate(changes):
        change()
        for model in (embedder, "none"):
            read.clear()
            saved = results(stocked.index(embedder=model))
            assert len(read) <= 3 and "forecast" not in read
            assert saved == results(
                stocked.index(embedder=model, home=tmp_path / f"{number}{model == 'none'}")
            )
        assert results(lasting) == results(stocked.index(embedder=embedder))
    entries, vectors = stocked.index(embedder=embedder).entries()
    assert (
        sorted(entry.ref for entry in entries) == ["Rent", "builtin.bill", "forecast"] and len(vectors) == 3
    )


def test_a_damaged_file_is_made_again_and_one_that_cannot_be_written_is_done_without(stocked, home, read):
    expected = results(stocked.index())
    (file,) = (path for path in (home / FOLDER).iterdir() if not path.suffix)
    whole = file.read_bytes()
    for damaged in (b"", b"[1]\n", whole[:-9], b"\xff" * 100):
        file.write_bytes(damaged)
        assert results(stocked.index()) == expected and file.stat().st_size == len(whole)
    assert results(stocked.index(home=file)) == expected


def test_a_restored_backup_is_not_searched_with_the_index_of_another_history(stocked, tmp_path):
    stocked.database.close()
    backup = shutil.copy(stocked.database.location, tmp_path / "backup.db")
    stocked.add("lost", "a submarine")
    assert stocked.find(stocked.index(), "submarine") == ["lost"]
    stocked.database.close()
    restored = Shelf(Database(shutil.copy(backup, stocked.database.location)))
    restored.add("found", "a submarine")
    assert restored.find(restored.index(), "submarine") == ["found"]
    restored.database.close()
