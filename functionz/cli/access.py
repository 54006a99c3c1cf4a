"""`functionz grant` and `functionz secret`."""

import getpass
import sys
from dataclasses import asdict, replace
from typing import Annotated

import typer

from functionz.cli import console
from functionz.cli.browsing import Reference
from functionz.core import limits
from functionz.core.errors import InputError, did_you_mean
from functionz.core.grants import Grants, SandboxPolicy
from functionz.core.records import Record
from functionz.registry.admission import settled

SecretName = Annotated[str, typer.Argument(help="The name under which code reads it.")]


def grant(
    name: Reference,
    grants: Annotated[
        list[str] | None,
        typer.Argument(help="read:PATH, write:PATH, host:NAME, secret:NAME, call:NAME or package:NAME."),
    ] = None,
    asked: Annotated[bool, typer.Option("--asked", help="Everything that the function asks for.")] = False,
    network: Annotated[bool, typer.Option("--network", help="Sockets, to any host.")] = False,
    subprocess: Annotated[bool, typer.Option("--subprocess", help="Child processes.")] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="Take all that is named away instead.")] = False,
    policy: Annotated[str | None, typer.Option(metavar="NAME", help="strict, default or permissive.")] = None,
    timeout: Annotated[float | None, typer.Option(metavar="S", help="Its time limit.")] = None,
    memory: Annotated[int | None, typer.Option(metavar="MB", help="Its memory limit.")] = None,
    as_json: console.AsJson = False,
) -> None:
    """Allow one version of a function to reach files, hosts or secrets. With just a name, show what it has.

    functionz grant report read:data write:out

    functionz grant report --timeout 120 --memory 1024

    functionz grant report write:out --revoke
    """
    registry = console.library().host.registry
    record = registry.get(name, archived=True)
    reference = f"{record.ref}@{record.version}"  # pinned, or a save just now would get the approval
    named = Grants.of(grants) | (record.definition.wanted if asked else Grants())
    if revoke and (absent := list(Grants.of(grants) - record.granted)):
        raise InputError(
            f"{reference} does not have {absent[0]}.", hint=did_you_mean(absent[0], record.granted)
        )
    changes: dict[str, object] = {"timeout": timeout, "memory_mb": memory}
    changes |= {key: not revoke for key, given in (("network", network), ("subprocess", subprocess)) if given}
    chosen = replace(
        SandboxPolicy.of(policy) if policy else record.policy,
        **{key: value for key, value in changes.items() if value is not None},  # type: ignore[arg-type]
    )
    if named or chosen != record.policy:
        record = registry.grant(reference, Grants() if revoke else named, chosen)
        record = registry.revoke(reference, named) if revoke else settled(console.library(), record)
    data = {
        "name": record.name,
        "version": record.version,
        "granted": list(record.granted),
        "unapproved": list(record.definition.wanted - record.granted),
        "policy": asdict(record.policy),
    }
    console.outcome(data, _access_text(record), as_json)


def _access_text(record: Record) -> str:
    policy = record.policy
    held = [*record.granted, *["the network"] * policy.network, *["child processes"] * policy.subprocess]
    lines = [
        f"{record.name}@{record.version} has: {', '.join(held) or 'no access'}",
        f"Limits: {policy.timeout:g} s, {policy.memory_mb} MB{', restricted' * policy.restricted}",
    ]
    if unapproved := record.definition.wanted - record.granted:
        lines.append(f"It also asks for: {', '.join(unapproved)} (approve with --asked)")
    return "\n".join(lines)


def set_secret(
    name: SecretName,
    value: Annotated[
        str | None, typer.Argument(help="Better left out, since a shell keeps its history: type or pipe it.")
    ] = None,
    as_json: console.AsJson = False,
) -> None:
    """Store a secret, encrypted.

    functionz secret set weather_key

    functionz secret set weather_key < key.txt
    """
    library = console.library()
    if value is None and sys.stdin.isatty():
        value = getpass.getpass("Value (not shown): ")
    elif value is None:
        value = sys.stdin.read(limits.SECRET_CHARS + 3).lstrip("\ufeff").rstrip("\r\n")
    library.add_key(name, value)
    console.outcome({"name": name}, f"Stored the secret {name}.", as_json)


def list_secrets(as_json: console.AsJson = False) -> None:
    """List the secrets' names, and who receives each. Values are never shown.

    functionz secret list
    """
    host = console.library().host
    records, unreadable = host.registry.all(builtin=False), host.vault.unreadable()
    users = {
        name: [record.name for record in records if f"secret:{name}" in record.granted.items]
        for name in host.vault.names()
    }
    if as_json:
        console.result_json(
            [
                {"name": name, "readable": name not in unreadable, "granted_to": to}
                for name, to in users.items()
            ]
        )
    elif users:
        rows = [
            (name, "key missing" if name in unreadable else "ok", ", ".join(to)) for name, to in users.items()
        ]
        console.table(("NAME", "STATE", "GRANTED TO"), rows)
    else:
        console.say("No secrets yet. Store one: functionz secret set NAME")
    if unreadable:
        console.say(
            f"Restore {host.vault.key_file} or set FUNCTIONZ_SECRET_KEY, or store those secrets again."
        )


def delete_secret(name: SecretName, as_json: console.AsJson = False) -> None:
    """Delete a secret.

    functionz secret delete weather_key
    """
    console.library().host.vault.delete(name)
    console.outcome({"name": name}, f"Deleted the secret {name}.", as_json)


def new_key(as_json: console.AsJson = False) -> None:
    """Print a new key for FUNCTIONZ_SECRET_KEY. Nothing is stored or changed.

    functionz secret new-key
    """
    from cryptography.fernet import Fernet

    key = Fernet.generate_key().decode()
    console.outcome({"key": key}, key, as_json)


def rekey_secrets(as_json: console.AsJson = False) -> None:
    """Encrypt all secrets again with the first of the keys, so that the others can be retired.

    FUNCTIONZ_SECRET_KEY=NEW,OLD functionz secret rekey
    """
    host = console.library().host
    done, left = host.vault.rekey(), host.vault.unreadable()
    host.journals.rekey()
    text = f"Encrypted {console.counted(len(done), 'secret')} again."
    text += f" No key opens: {', '.join(left)}." if left else ""
    console.outcome({"rekeyed": done, "unreadable": left}, text, as_json)


secret = {
    "": "Store and list the secrets that functions may ask for.\n\nfunctionz secret set weather_key",
    "set": set_secret,
    "list": list_secrets,
    "delete": delete_secret,
    "new-key": new_key,
    "rekey": rekey_secrets,
}
