"""Ask once: functionz writes, tests and stores a function. Ask again: it runs that function, sandboxed.

The names below are the public surface. Importing this package loads none of them and opens nothing: each
is imported when it is first used. The methods of `Functionz` are here too, on the default library, and any
other attribute is the stored function of that name.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__version__ = "0.1.0"

_EXPORTS = {
    "builder.question": "Answer",
    "config.agents": "describe_config from_config",
    "config.commands.rules": "Risk",
    "config.conversations": "ChatMemory ConversationId",
    "config.findings": "Finding SchemaError",
    "config.gateway": "ToolGateway",
    "config.linting": "lint",
    "core.context": "Context",
    "core.gate": "Decision Verdict",
    "core.grants": "Grants SandboxPolicy",
    "core.journal": "CannotResume",
    "core.messages": "ModelConfig Reply ToolCall Usage",
    "core.records": "Evidence Record",
    "core.run": "Budget",
    "core.term": "Ref Term",
    "dashboard.app": "create_app use_blueprints",
    "errors": (
        "BudgetSpent BuildError ConfigError Conflict Denied ErrorCode FunctionError FunctionzError "
        "InputError InvalidArguments MissingArgument MissingExtra ModelError NotAdmitted NotFound PeerError "
        "SandboxViolation SecretError StorageError TimedOut TooLarge ToolError"
    ),
    "events": "Event",
    "exchange.skill_export": "export_skill",
    "kernel": "Kernel Kind Node Permission State",
    "library": "Functionz default_library set_default_library",
    "library.checkpoints": "Checkpoint CheckpointManager load_context save_context",
    "model.scripted": "ScriptedModel",
    "peers": "A2AClient A2ATask AgentCard MCPServer MCPTool mcp_tools",
    "protocols.a2a_server": "A2AServer",
    "protocols.connecting": "import_mcp_tools",
    "protocols.frameworks": "as_function openai_tool",
    "rag": "AgenticRAG RAGTool SimpleVectorStore create_rag",
    "sandbox.expressions": "Expression",
    "sandbox.tools": "ResourceLimiter SandboxedTool SecureExecutor sandboxed",
    "skills": "Skill SkillAgent SkillPack SkillRegistry skill",
    "terms": (
        "AsyncPar Channel Compose Fst GroupChat Guard Handoff Identity If Loop Map Memory Pair Par Receive "
        "Route Send SharedMemory Snd Tool lambda_text"
    ),
    "turn.dataset": "Dataset",
    "turn.lam": "Lam",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> "Any":
    from importlib import import_module
    from importlib.util import find_spec

    if name in _HOMES:
        value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return value
    if name.startswith("_") or not name.isidentifier():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if find_spec(f"{__name__}.{name}"):
        return import_module(f"{__name__}.{name}")
    return getattr(import_module(f"{__name__}.library").default_library(), name)


def __dir__() -> list[str]:
    return __all__
