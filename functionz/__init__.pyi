"""The public names for type checkers and editors, which cannot follow lazy imports."""

from typing import Any

from functionz.agents.config.agents import (
    build_agent as build_agent,
    describe_config as describe_config,
    from_config as from_config,
    validate_schema as validate_schema,
)
from functionz.agents.config.commands.rules import Risk as Risk
from functionz.agents.config.findings import Finding as Finding, SchemaError as SchemaError
from functionz.agents.config.gateway import (
    GatedTool as GatedTool,
    GatewayPolicy as GatewayPolicy,
    ToolGateway as ToolGateway,
)
from functionz.agents.config.linting import lint as lint
from functionz.agents.config.memory import ChatMemory as ChatMemory
from functionz.agents.kernel import (
    Kernel as Kernel,
    Kind as Kind,
    Node as Node,
    Permission as Permission,
    State as State,
)
from functionz.agents.rag import (
    AgenticRAG as AgenticRAG,
    RAGTool as RAGTool,
    SimpleVectorStore as SimpleVectorStore,
    create_rag as create_rag,
)
from functionz.agents.remote import (
    A2AClient as A2AClient,
    A2ATask as A2ATask,
    AgentCard as AgentCard,
    MCPServer as MCPServer,
    MCPTool as MCPTool,
    mcp_tools as mcp_tools,
)
from functionz.agents.skills import (
    Skill as Skill,
    SkillAgent as SkillAgent,
    SkillPack as SkillPack,
    SkillRegistry as SkillRegistry,
    skill as skill,
)
from functionz.builder.question import Answer as Answer
from functionz.core.briefing import ConversationId as ConversationId
from functionz.core.context import Context as Context
from functionz.core.errors import (
    BudgetSpent as BudgetSpent,
    BuildError as BuildError,
    ConfigError as ConfigError,
    Conflict as Conflict,
    DataChanged as DataChanged,
    Denied as Denied,
    ErrorCode as ErrorCode,
    FunctionError as FunctionError,
    FunctionzError as FunctionzError,
    InputError as InputError,
    InvalidArguments as InvalidArguments,
    MissingArgument as MissingArgument,
    MissingExtra as MissingExtra,
    ModelError as ModelError,
    NotAdmitted as NotAdmitted,
    NotFound as NotFound,
    PeerError as PeerError,
    SandboxViolation as SandboxViolation,
    SecretError as SecretError,
    StorageError as StorageError,
    TimedOut as TimedOut,
    TooLarge as TooLarge,
    ToolError as ToolError,
)
from functionz.core.events import Event as Event, TraceEntry as TraceEntry
from functionz.core.gate import Decision as Decision, Verdict as Verdict
from functionz.core.grants import Grants as Grants, SandboxPolicy as SandboxPolicy
from functionz.core.journal import CannotResume as CannotResume
from functionz.core.messages import (
    ModelConfig as ModelConfig,
    Reply as Reply,
    ToolCall as ToolCall,
    Usage as Usage,
)
from functionz.core.records import Evidence as Evidence, Record as Record
from functionz.core.run import Budget as Budget
from functionz.core.term import Ref as Ref, Term as Term
from functionz.dashboard.app import create_app as create_app, use_blueprints as use_blueprints
from functionz.library import (
    Functionz as Functionz,
    default_library as default_library,
    set_default_library as set_default_library,
)
from functionz.library.checkpoints import (
    Checkpoint as Checkpoint,
    CheckpointManager as CheckpointManager,
    load_context as load_context,
    save_context as save_context,
)
from functionz.library.transfer.connecting import import_mcp_tools as import_mcp_tools
from functionz.library.transfer.dispatching import ToolDispatcher as ToolDispatcher
from functionz.library.transfer.frameworks import as_function as as_function, openai_tool as openai_tool
from functionz.library.transfer.skill_export import export_skill as export_skill
from functionz.model.scripted import ScriptedModel as ScriptedModel
from functionz.runtime.sandboxed import (
    ResourceLimiter as ResourceLimiter,
    SandboxedTool as SandboxedTool,
    SecureExecutor as SecureExecutor,
    sandboxed as sandboxed,
)
from functionz.runtime.terms import (
    AsyncPar as AsyncPar,
    Channel as Channel,
    Compose as Compose,
    Fst as Fst,
    GroupChat as GroupChat,
    Guard as Guard,
    Handoff as Handoff,
    Identity as Identity,
    If as If,
    Loop as Loop,
    Map as Map,
    Memory as Memory,
    Pair as Pair,
    Par as Par,
    Receive as Receive,
    Route as Route,
    Send as Send,
    SharedMemory as SharedMemory,
    Snd as Snd,
    Tool as Tool,
    lambda_text as lambda_text,
)
from functionz.runtime.turn.dataset import Dataset as Dataset
from functionz.runtime.turn.lam import Lam as Lam
from functionz.sandbox.allowances import Strict as Strict
from functionz.sandbox.expressions import Expression as Expression
from functionz.servers.a2a_server import A2AServer as A2AServer

__version__: str

def __getattr__(name: str) -> Any: ...
