"""Removing a scratch folder, whatever was left in it."""

import contextlib
import os


def remove(folder: str) -> None:
    """Never follows a link, and never recurses: the code chose how deep the tree goes."""
    with contextlib.suppress(OSError):
        while not _removed(folder):
            for entry in list(os.scandir(folder)):
                if not entry.is_dir(follow_symlinks=False):
                    os.unlink(entry.path)
                    continue
                os.chmod(entry.path, 0o700)
                for inner in list(os.scandir(entry.path)):  # hoisted, so that no path grows too long
                    if inner.is_dir(follow_symlinks=False):
                        os.chmod(inner.path, 0o700)
                        os.rename(inner.path, os.path.join(folder, os.urandom(8).hex()))
                    else:
                        os.unlink(inner.path)
                os.rmdir(entry.path)


def _removed(folder: str) -> bool:
    try:
        os.rmdir(folder)
    except OSError:
        if not os.listdir(folder):
            raise
        return False
    return True
