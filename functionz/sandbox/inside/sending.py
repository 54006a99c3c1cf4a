"""Sending the host the files that code wrote at `output_path`.

They go over the link, so the host never opens a path that code could have swapped for a link.
"""

from __future__ import annotations

import re

from functionz.core import values
from functionz.files import outputs
from functionz.sandbox.inside.link import Link, check_outputs

_PIECE = 2**19


def send_outputs(link: Link, result: str) -> str:
    """`result`, which is JSON text, with each file's path replaced by the one where the host keeps it."""
    files, kept = outputs.written(), {}
    check_outputs(len(files), sum(path.stat().st_size for path in files))
    for path, name in files.items():
        ticket = next(link.tickets)
        with path.open("rb") as file:
            for piece in iter(lambda: file.read(_PIECE), b""):
                link.send("wrote", str(ticket), values.dumps(name), values.dumps(piece))
        link.send("wrote", str(ticket), values.dumps(name), values.dumps(b""))
        kept[_in_json(str(path))] = _in_json(*link.reply_to(ticket))
    longest_first = "|".join(map(re.escape, sorted(kept, key=len, reverse=True)))
    return re.sub(longest_first, lambda found: kept[found[0]], result) if kept else result


def _in_json(text: str) -> str:
    return values.dumps(text)[1:-1]
