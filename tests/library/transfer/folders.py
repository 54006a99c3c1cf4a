"""Looking at exported folders and at libraries, and two colleagues who share one through git."""

import os
import subprocess
from pathlib import Path

from functionz.core.masking import Masker
from functionz.core.text import write_whole
from functionz.library.transfer.adding import Choices
from functionz.library.transfer.folder import export_folder
from functionz.library.transfer.histories import History
from functionz.library.transfer.paths import add_path
from functionz.library.transfer.sharing.facts import facts_of, note_changes
from functionz.library.transfer.sharing.layout import entry_file
from functionz.library.transfer.sharing.ledger import Ledger, LedgerEntry


def files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def contents(library):
    """All that two libraries should agree on. Each numbers its versions in its own order."""
    store, found = library.host.registry.store, {}
    for record in (*store.active(builtin=False), *store.active(builtin=False, archived=True)):
        found[record.name] = {
            **{key: getattr(record, key) for key in ("definition", "description", "metadata", "evidence")},
            **{key: getattr(record, key) for key in ("tags", "triggers", "archived", "provisional")},
            "examples": sorted(map(repr, store.examples(record.name))),
            "wordings": sorted(map(repr, library.host.wordings.of(record.name))),
        }
    return found


def forge(place, record):
    """Write a function's history as someone else's program might, whatever the record says."""
    note_changes(ledger := Ledger(record.name), facts_of(History((record,)), Masker()), {})
    for path, text in (entry_file(place, entry) for entry in ledger):
        write_whole(path, text.encode())


def plant(folder, name, key, value):
    path, text = entry_file(folder / name, LedgerEntry(name, key, value))
    path.write_text(text)


def git(folder, *arguments, check=True):
    own = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    who = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "maintenance.auto=false"]
    command = ["git", "-C", folder, *who, *arguments]
    return subprocess.run(command, env=os.environ | own, capture_output=True, text=True, check=check)


class Colleague:
    """A library, and a clone of the repository at `origin`."""

    def __init__(self, library, name):
        self.fz, self.folder = library, Path(name)
        if not Path("origin").exists():
            git(".", "init", "--bare", "--initial-branch=main", "origin")
        git(".", "clone", "origin", name)
        git(name, "symbolic-ref", "HEAD", "refs/heads/main")

    def code(self, name="f"):
        return self.fz.host.registry.get(name, archived=True).definition.body

    def edit(self, old, new, name="f"):
        assert old in self.code(name)
        self.fz.update_function(name, code=self.code(name).replace(old, new))

    def add(self, **choices):
        return {item.name: item for item in add_path(self.fz, self.folder, Choices(**choices)).functions}

    def export(self, **options):
        return export_folder(self.fz, self.folder, **options)

    def commit(self):
        git(self.folder, "add", "--all")
        git(self.folder, "commit", "--allow-empty", "--message=Share")

    def pull(self):
        """Gives the files that git could not merge."""
        done = git(self.folder, "pull", "--no-rebase", "--no-edit", "origin", "main", check=False)
        if not done.returncode:
            return []
        unmerged = git(self.folder, "diff", "--name-only", "--diff-filter=U").stdout.split()
        assert unmerged, done.stderr
        return unmerged

    def push(self):
        git(self.folder, "push", "origin", "main")

    def publish(self, **options):
        self.export(**options)
        self.commit()
        self.push()

    def catch_up(self, **choices):
        assert self.pull() == []
        return self.add(**choices)
