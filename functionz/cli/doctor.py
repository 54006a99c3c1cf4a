"""`functionz doctor`."""

from __future__ import annotations

import platform
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer
from rich.filesize import decimal

from functionz import __version__
from functionz.builder.models import builder_for, sampling
from functionz.cli import console
from functionz.cli.progress import ProgressView
from functionz.core.blocking import block
from functionz.core.context import Context
from functionz.core.ports import Model
from functionz.core.settings import Settings
from functionz.files import kept
from functionz.library import Functionz
from functionz.library.host import LibraryHost
from functionz.model.choice import Description, describe, is_embedded, unused_keys
from functionz.model.first_download import Download, pending_download
from functionz.sandbox.isolation import isolation
from functionz.storage.pruning import LogSpace
from functionz.storage.shelves import Shelf, ShelfStore

if TYPE_CHECKING:
    from functionz.model.probe import Abilities


_PROBE_TOKENS = 100


def doctor(
    probe: Annotated[
        bool, typer.Option("--probe", help="Send a few small requests, and say what the model can do.")
    ] = False,
    as_json: console.AsJson = False,
) -> None:
    """Say which model serves, how code is isolated, and what takes space where.

    functionz doctor

    functionz doctor --probe --model ollama/llama3.2
    """
    library = console.library()
    host, settings = library.host, library.host.settings
    usual, maker = host.model(), host.model(settings.get("FUNCTIONZ_BUILD_MODEL"))
    confinement, (builder, reason) = isolation(settings), builder_for(maker, settings)
    probed = [_probed(library, model) for model in dict.fromkeys([usual, maker]) if probe]
    model, embedded = describe(usual), is_embedded(usual)
    download = None if model.problem else pending_download(usual)
    advice = [*(download.alternatives if download else unused_keys(settings) if embedded else ())]
    if probed:
        advice += _advice(probed[-1], builder)
    functions, space = ShelfStore(host.database).count(Shelf()), _space(host)
    if as_json:
        console.result_json(
            {
                "version": __version__,
                "model": {**asdict(model), "embedded": embedded, "download": download and download.size},
                "builder": builder,
                "builder_reason": reason,
                **({"probe": list(map(asdict, probed))} if probe else {}),
                "advice": advice,
                "isolation": confinement,
                "database": host.database.location,
                "functions": functions,
                "space": space,
                "home": settings.home,
                "cache": settings.cache,
                "dotenv": settings.dotenv_path,
            }
        )
    else:
        rows = [
            ("Model", f"{model.name} ({model.problem or _reached(model, download)})"),
            *(row for found in probed[:1] for row in _abilities(found)),
            *([("Build model", maker.name)] if maker is not usual else []),
            *(row for found in probed[1:] for row in _abilities(found)),
            ("Builder", f"{builder}, since {reason}"),
            *(("Advice", line) for line in advice),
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
    if not all(found.can["answers"].works for found in probed):
        raise typer.Exit(1)


def _reached(model: Description, download: Download | None) -> str:
    if model.url:
        return f"{model.url}, {f'key from {model.key}' if model.key else 'no key'}"
    if download:
        return f"embedded, {download.amount} at first use"
    return f"embedded, {model.weights or 'converted at first use'}"


def _probed(library: Functionz, model: Model) -> Abilities:
    from functionz.model.probe import probe

    async def run(view: ProgressView) -> Abilities:
        async with Context(library, sinks=[view], log=False, trace=False).span("probe") as ctx:
            return await probe(ctx, model, sampling(model, _PROBE_TOKENS))

    console.say(f"· Probing {model.name}")
    with ProgressView() as view:
        return block(run(view))


def _abilities(found: Abilities) -> Iterator[tuple[str, str]]:
    for name, ability in found.can.items():
        verdict = {True: "yes", False: "no", None: "not tried"}[ability.works]
        label = name.replace("_", " ").capitalize().replace("Json", "JSON")
        yield f"  {label}", f"{verdict} ({ability.detail})" if ability.detail else verdict
    if found.tokens_per_second:
        yield "  Speed", f"{found.tokens_per_second:g} tokens a second"


def _advice(maker: Abilities, builder: str) -> list[str]:
    """Passing the probe is too little to earn the agent, but failing it is enough to lose it."""
    if builder == "agent" and maker.can["answers"].works and not maker.can["tool_results"].works:
        return [f"The agent needs tools, which {maker.model} did not manage. Set FUNCTIONZ_BUILDER=pipeline."]
    return []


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
