"""`functionz doctor`."""

import platform
from dataclasses import asdict

from functionz import __version__
from functionz.builder.models import is_small
from functionz.cli import console
from functionz.model.choice import describe, is_embedded
from functionz.sandbox.isolation import isolation


def doctor(as_json: console.AsJson = False) -> None:
    """Say which model serves, how code is isolated, and where the data is. Sends no request.

    functionz doctor --model ollama/llama3.2
    """
    host = console.library().host
    settings, confinement = host.settings, isolation(host.settings)
    model, embedded = describe(host.model()), is_embedded(host.model())
    maker = host.model(settings.get("FUNCTIONZ_BUILD_MODEL"))
    builder = "pipeline" if is_small(maker, settings) else "agent"
    functions = len(host.registry.all(builtin=False))
    if as_json:
        console.result_json(
            {
                "version": __version__,
                "model": {**asdict(model), "embedded": embedded},
                "builder": builder,
                "isolation": confinement,
                "database": host.database.location,
                "functions": functions,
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
        ("Home", settings.home),
        ("Model cache", settings.cache),
        ("Settings file", settings.dotenv_path or "no .env found"),
        ("Version", f"functionz {__version__} on Python {platform.python_version()}"),
    ]
    for label, text in rows:
        console.result(f"{label:<14} {text}")
