"""Side-by-side timing, and the table that every benchmark prints."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Mapping


def side_by_side(
    contenders: Mapping[str, Callable[[], object]], *, rounds: int = 15, repeat: int = 1
) -> dict[str, float]:
    """Median seconds a call for each contender. They take turns, so that drift and load hit all alike."""
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for call in contenders.values():
        call()
    for _ in range(rounds):
        for name, call in contenders.items():
            began = time.perf_counter()
            for _ in range(repeat):
                call()
            samples[name].append((time.perf_counter() - began) / repeat)
    return {name: statistics.median(seconds) for name, seconds in samples.items()}


def report(
    what: str, value: float, *, at_most: float | None = None, at_least: float | None = None, note: str = ""
) -> None:
    """Print one figure beside its target."""
    target = ""
    if at_most is not None:
        target = f"at most {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    elif at_least is not None:
        target = f"at least {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    print(f"{what:<64} {value:>9.4g}  {target:<22} {note}".rstrip(), flush=True)


def ms(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"
