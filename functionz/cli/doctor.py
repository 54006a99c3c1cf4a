"""`functionz doctor`."""

import platform
from dataclasses import asdict

from rich.filesize import decimal

from functionz import __version__
from functionz.builder.models import is_small
from functionz.cli import console
from functionz.core.settings import Settings
from functionz.files import kept
from functionz.library.host import LibraryHost
from functionz.model.choice import describe, is_embedded
from functionz.sandbox.isolation import isolation
from functionz.storage.pruning import LogSpace
from functionz.storage.shelves import Shelf, ShelfStore


def doctor(as_json: console.AsJson = False) -> None:
    """Say which model serves, how code is isolated, and what takes space where. Sends no request.

    functionz doctor --model ollama/llama3.2
    """
    host = console.library().host
    settings, confinement = host.settings, isolation(host.settings)
    model, embedded = describe(host.model()), is_embedded(host.model())
    maker = host.model(settings.get("FUNCTIONZ_BUILD_MODEL"))
    builder = "pipeline" if is_small(maker, settings) else "agent"
    functions, space = ShelfStore(host.database).count(Shelf()), _space(host)
    if as_json:
        console.result_json(
            {
                "version": __version__,
                "model": {**asdict(model), "embedded": embedded},
                "builder": builder,
                "isolation": confinement,
                "database": host.database.location,
                "functions": functions,
                "space": space,
                "home": settings.home,
                "cache": settings.cache,
                "dotenv": settings.dotenv_path,
            }
        )
        return
    if embedded:
        reached = f"embedded, {model.weights or 'downloaded at first use'}"
    else:
        reached = f"{model.url}, {f'key from {model.key}' if model.key else 'no key'}"
    rows = [
        ("Model", f"{model.name} ({model.problem or reached})"),
        ("Builder", f"{builder} (FUNCTIONZ_BUILDER chooses another)"),
        ("Isolation", f"{confinement.level}: {confinement.description}"),
        ("Library", f"{host.database.location} ({functions} of your own functions)"),
        ("Space", _described(space)),
        ("Retention", _retention(settings)),
        ("Home", settings.home),
        ("Model cache", settings.cache),
        ("Settings file", settings.dotenv_path or "no .env found"),
        ("Version", f"functionz {__version__} on Python {platform.python_version()}"),
    ]
    for label, text in rows:
        console.result(f"{label:<14} {text}")


def _space(host: LibraryHost) -> dict[str, int]:
    """Bytes, for each part of the database and each folder of the home."""
    space = asdict(LogSpace(host.database).parts()) | dict.fromkeys(kept.FOLDERS, 0)
    for file in kept.everything(host.settings.home):
        space[file.place.parent.name] += file.size
    space["search_index"] = sum(path.stat().st_size for path in host.settings.home.glob("search/*"))
    return space


def _described(space: dict[str, int]) -> str:
    names = {"rest": "functions and the rest", "inputs": "piped inputs", "outputs": "output files"}
    parts = sorted(((size, name) for name, size in space.items() if size), reverse=True)
    each = (f"{names.get(name, name.replace('_', ' '))} {decimal(size)}" for size, name in parts)
    return f"{decimal(sum(space.values()))}: {', '.join(each)}"


def _retention(settings: Settings) -> str:
    limits = {unit: settings.number(f"FUNCTIONZ_LOG_{unit.upper()}", 0) for unit in ("days", "MB")}
    if given := [f"{limit:g} {unit}" for unit, limit in limits.items() if limit]:
        return f"runs and their files are kept up to {' and '.join(given)}"
    return "runs and their files are kept for good (FUNCTIONZ_LOG_DAYS and FUNCTIONZ_LOG_MB set limits)"
