"""`Functionz`: the calls and shapes that BabyAGI's users rely on."""

from __future__ import annotations

from typing import Any

from functionz.library.registering import Registering


class BabyAGICalls(Registering):
    def get_function_versions(self, name: str) -> list[dict[str, Any]]:
        """Oldest first."""
        return [
            {"version": record.version, "code": record.definition.body, "is_active": record.active}
            for record in self.host.registry.versions(name)
        ]
