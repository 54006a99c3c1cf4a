"""`Functionz`: looking after versions, access, secrets and triggers."""

from __future__ import annotations

from functionz.core.grants import Grants, GrantsLike, PolicyLike, SandboxPolicy
from functionz.core.records import Record
from functionz.library.registering import Registering


class Keeping(Registering):
    def activate_function_version(self, name: str, version: int) -> Record:
        """Roll back or forward. A version that does not exist raises `NotFound` and changes nothing."""
        return self.host.registry.activate(name, version)

    def diff_function(self, name: str, old: int | None = None, new: int | None = None) -> str:
        """A unified diff of two versions: by default, the one before the active one, and the active one."""
        return self.host.registry.diff(name, old, new)

    def archive_function(self, name: str, *, force: bool = False) -> None:
        """Put a function out of use, keeping its history. One that others call needs `force`."""
        self.host.registry.set_archived(name, True, force=force)

    def restore_function(self, name: str) -> None:
        """Undo `archive_function`."""
        self.host.registry.set_archived(name, False)

    def grant_function(self, name: str, grants: GrantsLike = None, policy: PolicyLike = None) -> Record:
        """Approve access for the active version, or for `name@3`. No later version inherits it."""
        chosen = None if policy is None else SandboxPolicy.of(policy)
        return self.host.registry.grant(name, Grants.of(grants), chosen)

    def revoke_function(self, name: str, grants: GrantsLike) -> Record:
        """Undo `grant_function`."""
        return self.host.registry.revoke(name, Grants.of(grants))

    def add_key(self, key_name: str, key_value: str) -> None:
        """Store a secret, encrypted. Only a function that asks for it, and is granted it, receives it."""
        self.host.vault.set(key_name, key_value)

    def add_trigger(self, triggered_function_name: str, triggering_function_name: str) -> None:
        """Run the first function after each success of the second, which need not exist yet."""
        self.host.registry.add_trigger(triggered_function_name, triggering_function_name)
