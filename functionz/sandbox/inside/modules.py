"""Importing the user's own modules, where a `read:` grant covers them."""

from __future__ import annotations

from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path


class GrantedModules:
    """Finds a module by its exact place. The usual finder would have to list the folder around it."""

    def __init__(self, places: dict[str, str]) -> None:
        self._places = places

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._places:
            return None
        place = Path(self._places[name])
        if not place.is_dir():
            return spec_from_file_location(name, place)
        if (place / "__init__.py").exists():
            return spec_from_file_location(name, place / "__init__.py")
        namespace = ModuleSpec(name, None, is_package=True)
        namespace.submodule_search_locations = [str(place)]
        return namespace
