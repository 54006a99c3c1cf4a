import textwrap
from dataclasses import dataclass, field

import pytest

from functionz.core.context import Context
from functionz.core.errors import NotFound
from functionz.core.grants import Grants, SandboxPolicy
from functionz.core.records import Import
from functionz.core.settings import Settings
from functionz.core.term import Args, Term
from functionz.sandbox.isolation import isolation
from functionz.sandbox.program import Program
from functionz.sandbox.runner import run_program


@dataclass(frozen=True)
class Stored(Term):
    program: Program

    @property
    def label(self):
        return self.program.name

    def accept(self, call):
        return call

    async def apply(self, x, ctx):
        return await run_program(self.program, x, ctx)


@dataclass
class Box:
    """A library whose names are bare programs, at one level. `ctx` is the context of the latest call."""

    real_host: object
    settings: Settings
    terms: dict = field(default_factory=dict)

    @property
    def host(self):
        return self

    def __getattr__(self, name):
        return getattr(self.real_host, name)

    def resolve(self, name):
        if name not in self.terms:
            raise NotFound(f"There is no function {name}.")
        return self.terms[name]

    def add(self, name, source, *, grants=None, policy=None, imports=(), **fields):
        imports = tuple(Import(item) if isinstance(item, str) else item for item in imports)
        access = {"grants": Grants.of(grants), "policy": SandboxPolicy.of(policy)}
        self.terms[name] = Stored(Program(name, textwrap.dedent(source), imports=imports, **access, **fields))
        return self.terms[name]

    def context(self):
        self.ctx = Context(self, log=False)
        return self.ctx

    def call(self, name, /, *args, **kwargs):
        return self.terms[name](Args(args, kwargs), self.context())

    def run(self, source, *args, **options):
        """Call the function `f` of `source`."""
        self.add("f", source, **options)
        return self.call("f", *args)


def _box(fz, level):
    return Box(
        fz.host, Settings({"FUNCTIONZ_ISOLATION": level, "FUNCTIONZ_HOME": str(fz.host.settings.home)})
    )


@pytest.fixture
def box(fz):
    """A sandbox that the kernel confines."""
    offered = isolation(Settings({"FUNCTIONZ_ISOLATION": "auto"}))
    if offered.level != "kernel":
        pytest.skip(f"this host offers only {offered.description}")
    return _box(fz, "kernel")


@pytest.fixture
def fallback(fz):
    return _box(fz, "process")


@pytest.fixture(params=["box", "fallback"])
def either(request):
    return request.getfixturevalue(request.param)
