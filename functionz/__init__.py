"""Ask once: functionz writes, tests and stores a function. Ask again: it runs that function, sandboxed.

The names below are the public surface. Importing this package loads none of them and opens nothing: each
is imported when it is first used. The methods of `Functionz` are here too, on the default library, and any
other attribute is the stored function of that name.
"""

import sys
from importlib import import_module
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__version__ = "0.2.0"

_EXPORTS = {
    "builder.question": "Answer",
    "agents.config.agents": "build_agent describe_config from_config validate_schema",
    "agents.config.commands.rules": "Risk",
    "agents.config.memory": "ChatMemory",
    "agents.config.findings": "Finding SchemaError",
    "agents.config.gateway": "GatedTool GatewayPolicy ToolGateway",
    "agents.config.linting": "lint",
    "core.briefing": "ConversationId",
    "core.context": "Context",
    "core.gate": "Decision Verdict",
    "core.grants": "Grants SandboxPolicy",
    "core.journal": "CannotResume",
    "core.messages": "ModelConfig Reply ToolCall Usage",
    "core.records": "Evidence Record",
    "core.run": "Budget",
    "core.term": "Ref Term",
    "dashboard.app": "create_app use_blueprints",
    "core.errors": (
        "BudgetSpent BuildError ConfigError Conflict DataChanged Denied ErrorCode FunctionError "
        "FunctionzError InputError InvalidArguments MissingArgument MissingExtra ModelError NotAdmitted "
        "NotFound PeerError SandboxViolation SecretError StorageError TimedOut TooLarge ToolError"
    ),
    "core.events": "Event TraceEntry",
    "sandbox.allowances": "Strict",
    "library.transfer.skill_export": "export_skill",
    "agents.kernel": "Kernel Kind Node Permission State",
    "library": "Functionz default_library set_default_library",
    "library.checkpoints": "Checkpoint CheckpointManager load_context save_context",
    "model.scripted": "ScriptedModel",
    "agents.remote": "A2AClient A2ATask AgentCard MCPServer MCPTool mcp_tools",
    "servers.a2a_server": "A2AServer",
    "library.transfer.connecting": "import_mcp_tools",
    "library.transfer.dispatching": "ToolDispatcher",
    "library.transfer.frameworks": "as_function openai_tool",
    "agents.rag": "AgenticRAG RAGTool SimpleVectorStore create_rag",
    "sandbox.expressions": "Expression",
    "runtime.sandboxed": "ResourceLimiter SandboxedTool SecureExecutor sandboxed",
    "agents.skills": "Skill SkillAgent SkillPack SkillRegistry skill",
    "runtime.terms": (
        "AsyncPar Channel Compose Fst GroupChat Guard Handoff Identity If Loop Map Memory Pair Par Receive "
        "Route Send SharedMemory Snd Tool lambda_text"
    ),
    "runtime.turn.dataset": "Dataset",
    "runtime.turn.lam": "Lam",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> "Any":
    from importlib.util import find_spec

    if name in _HOMES:
        value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return value
    if name.startswith("_") or not name.isidentifier():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if find_spec(f"{__name__}.{name}"):
        return import_module(f"{__name__}.{name}")
    return getattr(import_module(f"{__name__}.library").default_library(), name)


class _Subpackage(ModuleType):
    """One that release 0.1 did not have, so that `functionz.files(...)` may mean a stored function."""

    def __call__(self, *args: "Any", **kwargs: "Any") -> "Any":
        library = import_module(f"{__name__}.library").default_library()
        return getattr(library, self.__name__.rpartition(".")[2])(*args, **kwargs)


class _Root(ModuleType):
    def __setattr__(self, name: str, value: object) -> None:
        if name in ("agents", "files", "routines", "runtime", "servers") and type(value) is ModuleType:
            value.__class__ = _Subpackage
        super().__setattr__(name, value)


class _NotFound:
    """The last finder, for modules of ours that are not where their names say."""

    @staticmethod
    def find_spec(name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        # In a checkout without symlinks, as git makes on Windows, these are only at the top.
        if name in (f"{__name__}.dashboard", f"{__name__}.packs", f"{__name__}.storage"):
            from importlib.machinery import PathFinder
            from os.path import dirname

            return PathFinder.find_spec(name, [dirname(__path__[0])])  # noqa: PTH120
        if name.startswith(f"{__name__}.") and name != f"{__name__}._moved":
            return import_module(f"{__name__}._moved").MovedModules().find_spec(name)
        return None


sys.modules[__name__].__class__ = _Root
sys.meta_path.append(_NotFound)


def __dir__() -> list[str]:
    return __all__
