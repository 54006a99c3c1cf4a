"""A record's packages: asked for at the gate, locked as it is stored, and installed before it runs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from shlex import quote

from functionz.core.advice import Advice
from functionz.core.blocking import in_thread
from functionz.core.context import Caller, Context
from functionz.core.errors import Denied
from functionz.core.grants import Grants
from functionz.core.packages import Requirements
from functionz.core.records import Draft, Record
from functionz.registry.registry import Registry
from functionz.sandbox.environments import Environments, host_suffices


@dataclass(frozen=True)
class Supply:
    """The packages of the record `name`."""

    registry: Registry
    name: str
    wanted: Requirements
    granted: Grants

    async def environment(self, ctx: Context) -> str:
        """The folder that holds them, or "" where the host's own will do. Raises `Denied`."""
        if host_suffices(self.wanted):
            return ""
        await self._ask(ctx)
        return str(environments(ctx, self.registry).find(self.wanted) or (await self._made(ctx))[1])

    async def locked(self, ctx: Context) -> Requirements:
        await self._ask(ctx, ctx.caller.remedy if ctx.caller else "")
        return (await self._made(ctx))[0]

    async def _ask(self, ctx: Context, remedy: str = "") -> None:
        """A yes lasts for the run, in which a build tries many scripts and versions."""
        lacking = self.wanted.grants - self.granted
        advice = {} if remedy else {"advice": Advice.GRANT, "function": self.name}
        remedy = remedy or f"Allow it with: functionz grant {quote(self.name)} {' '.join(lacking)}"
        try:
            for grant in lacking - Grants(frozenset(ctx.run.packages)):
                await ctx.acting_for(Caller(self.name, remedy=remedy)).require(grant)
                ctx.run.packages.add(grant)
        except Denied as error:
            error.context.update(advice, grants=list(lacking))
            raise

    async def _made(self, ctx: Context) -> tuple[Requirements, Path]:
        cache = environments(ctx, self.registry)
        if not cache.find(self.wanted):
            ctx.emit("notice", message=f"Installing {', '.join(self.wanted.declared)} for {self.name}.")
        return await in_thread(cache.make, self.wanted)


def environments(ctx: Context, registry: Registry) -> Environments:
    return Environments(ctx.host.settings.cache / "packages", registry.database.location)


def supplies_under(registry: Registry, record: Record) -> list[Supply]:
    """The granted packages of all that `record` calls, however indirectly."""
    names, found = list(record.definition.dependencies), []
    for callee in filter(None, map(registry.find, names)):
        names += [name for name in callee.definition.dependencies if name not in names]
        if (wanted := callee.definition.packages) and not wanted.grants - callee.granted:
            found.append(Supply(registry, callee.name, wanted, callee.granted))
    return found


def remove_unneeded(ctx: Context, registry: Registry) -> list[str]:
    """Remove the environments of versions that nothing would run. Gives what each held."""
    records = registry.all(builtin=False)
    pinned = [name for record in records for name in record.definition.dependencies if "@" in name]
    needed = [*records, *filter(None, map(registry.find, pinned))]
    return environments(ctx, registry).tidy(record.definition.packages for record in needed)


def inheriting(registry: Registry, draft: Draft) -> Draft:
    """With the active version's leave for the packages that both declare, and the lock that these have had.

    A repair or an edit then neither asks again nor changes versions by the way.
    """
    wanted = draft.definition.packages
    if not wanted:
        return draft
    history = sorted(registry.store.versions(draft.ref), key=lambda old: (old.active, old.version))
    earlier = (old.definition.packages for old in history)
    locks = [had for had in earlier if had.declared == wanted.declared and had.lock]
    held = history[-1].granted if history else Grants()
    return _with(draft, locks[-1] if locks else wanted, wanted.grants - (wanted.grants - held))


async def with_lock(ctx: Context, registry: Registry, draft: Draft, *, ask: bool = False) -> Draft:
    """With its packages locked and installed. If they are not granted it stays as it is, unless we `ask`."""
    wanted = draft.definition.packages
    if not wanted or host_suffices(wanted) or (not ask and (wanted.lock or wanted.grants - draft.granted)):
        return draft
    async with ctx.span("packages", op="packages", input=list(wanted.declared)) as step:
        locked = await Supply(registry, draft.name, wanted, draft.granted).locked(step)
    return _with(draft, locked, wanted.grants)


def _with(draft: Draft, packages: Requirements, granted: Grants) -> Draft:
    definition = replace(draft.definition, packages=packages)
    return replace(draft, definition=definition, granted=draft.granted | granted)
