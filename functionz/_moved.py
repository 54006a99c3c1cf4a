"""What release 0.1 called its modules. Programs and stored code that import those names get today's."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_MOVED = {
    **{
        name: f"core.{name}"
        for name in ("errors", "events", "limits", "settings", "source", "text", "values")
    },
    **{name: f"agents.{name}" for name in ("config", "kernel", "rag", "sessions", "skills")},
    "config.conversations": "agents.config.memory",
    "exchange": "library.transfer",
    "peers": "agents.remote",
    "protocols": "servers",
    "protocols.connecting": "library.transfer.connecting",
    "protocols.frameworks": "library.transfer.frameworks",
    "retrieval": "registry.search",
    "sandbox.tools": "runtime.sandboxed",
    "tables": "files",
    "team": "library.queue",
    "team.copying": "library.transfer.copying",
    "team.mapping": "library.mapping",
    "team.queue": "library.queue.client",
    "team.telemetry": "library.telemetry",
    "team.worker": "routines.worker",
    "terms": "runtime.terms",
    "turn": "runtime.turn",
}
_STILL_PUBLIC = ("kernel", "sessions", "tables", "terms")  # each is a file, for editors and type checkers


class MovedModules:
    """A finder and loader that makes an old name a second name of the same module."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, inner = name.partition(".")
        if package != "functionz" or inner in _STILL_PUBLIC:
            return None
        old = max((old for old in _MOVED if f"{inner}.".startswith(f"{old}.")), key=len, default=None)
        return ModuleSpec(name, self, origin=f"functionz.{_MOVED[old]}{inner[len(old) :]}") if old else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        today = module.__spec__.origin
        try:
            sys.modules[module.__name__] = import_module(today)
        except ModuleNotFoundError as error:
            if error.name == today:  # `from package import name` goes by this to tell a missing attribute
                error.name = module.__name__
            raise


sys.meta_path.insert(0, MovedModules())
