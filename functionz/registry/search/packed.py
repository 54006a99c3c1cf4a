"""Lists and lookups that start from a snapshot's arrays, read only what is asked for, and grow in memory."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from functionz.registry.search.snapshots import Arrays


class Packed:
    """Byte strings, end to end."""

    def __init__(self, saved: Arrays, name: str) -> None:
        self._bytes = saved.get(f"{name}/bytes", np.zeros(0, np.uint8)).data
        self._bounds = saved.get(f"{name}/bounds", np.zeros(1, np.int64))

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, place: int) -> bytes:
        return bytes(self._bytes[self._bounds[place] : self._bounds[place + 1]])

    def __iter__(self) -> Iterator[bytes]:
        return (bytes(self._bytes[start:end]) for start, end in pairwise(self._bounds.tolist()))


def packed(name: str, items: Sequence[bytes]) -> Arrays:
    bounds = np.cumsum([0, *map(len, items)], dtype=np.int64)
    return {f"{name}/bytes": np.frombuffer(b"".join(items), np.uint8), f"{name}/bounds": bounds}


class Postings:
    """For each key, the numbers that were added under it, in order."""

    def __init__(self, saved: Arrays, name: str) -> None:
        self._name = name
        self._keys, self._lists = Packed(saved, f"{name}/keys"), Packed(saved, f"{name}/lists")
        self._added: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))

    def add(self, key: str, *numbers: int) -> None:
        self._added[key].extend(numbers)

    def __getitem__(self, key: str) -> NDArray[np.intc]:
        place = bisect_left(self._keys, wanted := _encoded(key))
        saved = self._lists[place] if place < len(self._keys) and self._keys[place] == wanted else b""
        return np.frombuffer(saved + bytes(self._added.get(key, b"")), np.intc)

    def beginning(self, start: str) -> set[str]:
        """The keys that begin so."""
        first, end = (bisect_left(self._keys, _encoded(start) + last) for last in (b"", b"\xff"))
        saved = (self._keys[place].decode(errors="surrogatepass") for place in range(first, end))
        return {*saved, *(key for key in self._added if key.startswith(start))}

    def arrays(self) -> Arrays:
        lists = defaultdict(bytes, zip(self._keys, self._lists, strict=True))
        for key, numbers in self._added.items():
            lists[_encoded(key)] += bytes(numbers)
        keys = sorted(lists)
        return {
            **packed(f"{self._name}/keys", keys),
            **packed(f"{self._name}/lists", [lists[key] for key in keys]),
        }


def _encoded(key: str) -> bytes:
    return key.encode(errors="surrogatepass")
