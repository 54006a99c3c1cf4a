"""Secrets: encrypted in the library, under a key that is kept outside it."""

from __future__ import annotations

import contextlib
import os
import re
import tempfile
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from functionz.core import limits
from functionz.core.advice import Advice
from functionz.core.errors import InputError, NotFound, SecretError, did_you_mean
from functionz.core.masking import Masker, is_ordinary
from functionz.core.settings import Settings
from functionz.registry.registry import Registry
from functionz.storage.secrets import SecretStore

if TYPE_CHECKING:
    from cryptography.fernet import MultiFernet

_NAME = re.compile(rf"\w[\w.-]{{0,{limits.NAME_CHARS - 1}}}")


class Vault:
    """The key is FUNCTIONZ_SECRET_KEY, or else the file `secret.key` in FUNCTIONZ_HOME, made at first use.

    Either may list several keys, separated by commas: the first encrypts, and any decrypts.
    """

    def __init__(self, registry: Registry, settings: Settings) -> None:
        self._registry = registry
        self._store = SecretStore(registry.database)
        self._settings = settings

    @property
    def key_file(self) -> Path:
        return self._settings.home / "secret.key"

    def names(self) -> list[str]:
        return sorted(self._opened())

    def get(self, name: str) -> str | None:
        """The value, or `None` if none was stored."""
        opened = self._opened()
        if name in opened and opened[name] is None:
            self._cipher()  # a damaged key says so here
            opened.update(self._decrypt_all())  # it may have been put back since
        if name in opened and opened[name] is None:
            raise SecretError(
                f"The secret {name} cannot be decrypted: its key is missing or is another one.",
                hint=f"Restore {self.key_file} or set FUNCTIONZ_SECRET_KEY, or store it again with: "
                f"functionz secret set {name}",
                advice=Advice.STORE_SECRET,
                secret=name,
            )
        return opened.get(name)

    def readable(self) -> list[str]:
        """Every value that can be decrypted, for masking."""
        return [value for value in self._opened().values() if value is not None]

    def masker(self, *references: str) -> Masker:
        """For what concerns these records: see `is_ordinary`."""
        values = self.readable()
        if not any(map(is_ordinary, values)):
            return Masker(values)
        return Masker([*(value for value in values if not is_ordinary(value)), *self.held_by(*references)])

    def held_by(self, *references: str) -> list[str]:
        """The values that any version of these records gets, or of what they call."""
        opened, names = self._opened(), [reference.partition("@")[0] for reference in references]
        held: list[str] = []
        for name in names if opened else ():
            for record in self._registry.cached((Vault, name), partial(self._registry.store.versions, name)):
                held += (record.definition.wanted | record.granted).targets("secret")
                called = (item.partition("@")[0] for item in record.definition.dependencies)
                names += [item for item in called if item not in names]
        return [value for name in dict.fromkeys(held) if (value := opened.get(name))]

    def set(self, name: str, value: str) -> None:
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            # Not repeated, since a value is easily given in its place.
            raise InputError("That cannot name a secret.", hint="Use letters, digits and _, as in api_key.")
        if not isinstance(value, str) or not value:
            raise InputError(f"The value for the secret {name} must be text, and not empty.")
        limits.check(f"The secret {name}", len(value), limits.SECRET_CHARS, "characters")
        cipher = self._cipher() or self._new_cipher()
        self._store.put({name: cipher.encrypt(value.encode(errors="surrogatepass")).decode()})

    def unreadable(self) -> list[str]:
        """The names of the secrets whose key is missing."""
        return sorted(name for name, value in self._opened().items() if value is None)

    def rekey(self) -> list[str]:
        """Encrypt every readable secret with the first key, so that the others can go. Gives their names."""
        cipher = self._cipher()
        if cipher is None:
            return []
        from cryptography.fernet import InvalidToken

        def rotated(token: str) -> str | None:
            try:
                return cipher.rotate(token).decode()
            except InvalidToken:
                return None

        return self._store.rewrite(rotated)

    def delete(self, name: str) -> None:
        if not self._store.delete(name):
            raise NotFound(f"There is no secret {name!r}.", hint=did_you_mean(name, self.names()))

    def seal(self, text: str) -> str:
        """`text` encrypted under the same key, for what holds a secret and has to be stored whole."""
        return (self._cipher() or self._new_cipher()).encrypt(text.encode()).decode()

    def unseal(self, token: str) -> str:
        from cryptography.fernet import InvalidToken

        if cipher := self._cipher():
            with contextlib.suppress(InvalidToken):
                return cipher.decrypt(token).decode()
        raise SecretError(
            "The journal holds a secret that cannot be decrypted: its key is missing or is another one.",
            hint=f"Restore {self.key_file} or set FUNCTIONZ_SECRET_KEY.",
        )

    def _opened(self) -> dict[str, str | None]:
        return self._registry.cached(Vault, self._decrypt_all)

    def _decrypt_all(self) -> dict[str, str | None]:
        tokens = self._store.tokens()
        opened: dict[str, str | None] = dict.fromkeys(tokens)
        cipher = None
        with contextlib.suppress(SecretError):  # a damaged key must not stop functions that need no secret
            cipher = self._cipher() if tokens else None
        if cipher is not None:
            from cryptography.fernet import InvalidToken

            for name, token in tokens.items():
                with contextlib.suppress(InvalidToken):
                    opened[name] = cipher.decrypt(token).decode(errors="surrogatepass")
        return opened

    def _cipher(self) -> MultiFernet | None:
        from cryptography.fernet import Fernet, MultiFernet

        keys = self._settings.get("FUNCTIONZ_SECRET_KEY")
        source = "FUNCTIONZ_SECRET_KEY" if keys else str(self.key_file)
        try:
            return MultiFernet(
                [Fernet(key.strip()) for key in (keys or self.key_file.read_text("utf-8-sig")).split(",")]
            )
        except FileNotFoundError:
            return None
        except (OSError, ValueError) as error:
            raise SecretError(
                f"The secret key in {source} cannot be used: {str(error).rstrip('.')}.",
                hint="Restore it. If it is lost, remove it and store each secret again.",
            ) from error

    def _new_cipher(self) -> MultiFernet:
        from cryptography.fernet import Fernet

        if not self._registry.database.is_sqlite and self._store.tokens():
            raise SecretError(
                "This shared library has a secret key already, and this machine lacks it.",
                hint="Set FUNCTIONZ_SECRET_KEY to the team's key. If that is lost: functionz secret new-key",
                advice=Advice.SHARE_KEY,
            )
        try:
            self.key_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Written whole with mode 0600, then linked: of two processes that race, one key wins.
            with tempfile.NamedTemporaryFile(dir=self.key_file.parent) as file:
                file.write(Fernet.generate_key())
                file.flush()
                os.fsync(file.fileno())
                with contextlib.suppress(FileExistsError):
                    os.link(file.name, self.key_file)
        except OSError as error:
            raise SecretError(
                f"Cannot write the secret key to {self.key_file}: {error.strerror}.",
                hint="Make the folder writable, with room to spare, or set FUNCTIONZ_SECRET_KEY.",
            ) from error
        cipher = self._cipher()
        assert cipher is not None
        return cipher
