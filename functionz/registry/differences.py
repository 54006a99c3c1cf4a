"""What changed between two versions."""

from __future__ import annotations

from functionz.core.records import Record


def difference(old: Record, new: Record) -> str:
    """A unified diff of the bodies, then of what is declared and allowed. Empty when nothing differs."""
    from difflib import unified_diff

    labels = [f"{record.name}@{record.version}" for record in (old, new)]
    before, after = (record.definition.body.removesuffix("\n").split("\n") for record in (old, new))
    lines = list(unified_diff(before, after, labels[0], labels[1], lineterm=""))
    was, now = _declared(old), _declared(new)
    changed = [key for key in was if was[key] != now[key]]
    if changed:
        lines = [*(lines or (f"--- {labels[0]}", f"+++ {labels[1]}")), "@@ beside the code @@"]
    for key in changed:
        lines += [f"{sign}{key}: {side[key]}" for sign, side in (("-", was), ("+", now)) if side[key]]
    return "\n".join(lines)


def _declared(record: Record) -> dict[str, str]:
    definition = record.definition
    return {
        "description": " ".join(record.description.split()),
        "dependencies": ", ".join(definition.dependencies),
        "imports": ", ".join(
            f"{item.name} ({item.lib})" if item.lib else item.name for item in definition.imports
        ),
        "packages": ", ".join(definition.packages.pins or definition.packages.declared),
        "asks for": ", ".join(definition.wanted),
        "granted": ", ".join(record.granted),
        "pure": "yes" if definition.pure else "",
    }
