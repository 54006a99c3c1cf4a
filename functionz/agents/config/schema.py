"""Every field of a config, with its type, default and meaning.

A field that is required still has a default here, so that a config with one fault can be read whole and
all of its other faults named too. `validation` says what is required.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from functionz.agents.config.document import Place, typed
from functionz.model.providers import PROVIDERS


def _folded(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else [] if value is None else value


def _as_json(value: Any) -> Any:
    return typed(value, {"true": True, "false": False})  # `enum: [yes, no]` is two words


AgentType = Literal["simple", "react", "chain", "router", "parallel", "kernel"]
AGENT_TYPES: tuple[str, ...] = get_args(AgentType)
AnyCase = BeforeValidator(_folded)
Texts = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=list[str] | str)]
Whole = Annotated[int, Field(le=10**9)]
Count = Annotated[Whole, Field(ge=0)]
Positive = Annotated[Whole, Field(gt=0)]
Seconds = Annotated[float, Field(gt=0, le=10**9)]


class Section(BaseModel):
    """A mapping of a config. A key with no value counts as absent, and unknown keys are kept for lint."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        allow_inf_nan=False,
        defer_build=True,
        extra="allow",
        frozen=True,
    )
    shorthand: ClassVar[str] = ""
    """The key that plain text in the section's place stands for."""

    @model_validator(mode="before")
    @classmethod
    def _present(cls, data: Any) -> Any:
        if isinstance(data, dict):
            return {key: value for key, value in data.items() if value is not None}
        if cls.shorthand and (data is None or isinstance(data, str)):
            return {cls.shorthand: data} if data else {}
        return data

    def given(self, field: str) -> bool:
        """Whether the file sets `field`, even to its default."""
        if field in (self.model_extra or ()):  # a stray `max_tokens` is listed as if it were `maxTokens`
            return bool(getattr(self, field) != getattr(type(self)(), field))
        return field in self.model_fields_set


def _field(default: Any, description: str) -> Any:
    if callable(default):
        return Field(default_factory=default, description=description)
    return Field(default, description=description)


class ModelSection(Section):
    """Which model answers. An inner agent inherits each field that it does not set."""

    shorthand = "name"

    provider: str = _field("", f"One of {', '.join(PROVIDERS)}. By default, the one that the name implies.")
    name: str = _field("", "By default, the provider's usual model, or else the library's.")
    temperature: float | None = _field(None, "From 0 to 2. Sent only when it is set.")
    max_tokens: Positive = _field(1024, "The longest reply.")
    top_p: Annotated[float, Field(gt=0, le=1)] | None = _field(None, "Nucleus sampling.")
    stop_sequences: Texts = _field(list, "Text at which a reply is cut off.")
    base_url: str = _field("", "A server of the OpenAI chat protocol.")
    api_key: str = _field("", "Write it as ${VARIABLE}. By default, the provider's usual variable.")
    timeout: Seconds | None = _field(None, "The longest silence from the server, in seconds.")
    tool_calls: Annotated[Literal["native", "text"], AnyCase] | None = _field(
        None, "How tools are offered. By default, the provider's way."
    )
    extra_body: Annotated[dict[str, Any], BeforeValidator(typed)] = _field(dict, "Added to every request.")


class ReactSection(Section):
    """The tool loop of a react agent."""

    max_steps: Whole = _field(10, "Model requests in one run. Above 0.")
    observation_enabled: bool = _field(True, "Whether the model is shown what its tools return.")
    observation_chars: Positive = _field(800, "How much of a tool's result the model is shown.")
    tool_timeout: Seconds = _field(30, "Seconds for one tool call.")
    verbose: bool = _field(False, "Print each step to stderr.")


class ChainSection(Section):
    """Agents in a row, each given the result of the one before."""

    steps: list[AgentConfig] = _field(list, "At least one.")


class RouterSection(Section):
    """A classifier labels the input, and the route of that label gets it."""

    classifier: AgentConfig | None = _field(None, "Answers with a label.")
    routes: dict[str, AgentConfig] = _field(dict, "An agent for each label.")
    default: AgentConfig | None = _field(None, "For an answer that names no label.")


class ParallelSection(Section):
    """Agents that get the same input at the same time."""

    agents: list[AgentConfig] = _field(list, "At least two.")
    merge: Annotated[Literal["tuple", "concat", "custom"], AnyCase] = _field(
        "tuple", "Keep the results apart, join them, or have a model merge them."
    )
    merge_prompt: str = _field("", "The instructions for `merge: custom`.")


class NodeSection(Section):
    """One step of a kernel."""

    kind: Annotated[Literal["collect", "reason", "act", "verify"], AnyCase] | None = _field(
        None, "Decides what the node is shown. By default, its name."
    )
    prompt: str = _field("", "The node's instructions.")
    agent: AgentConfig | None = _field(None, "Runs in place of a prompt.")
    tools: Texts = _field(list, "The only tools that the node may call.")
    edges: dict[Literal["ok", "done", "retry", "error"], str | None] = _field(
        dict, "The next node after each outcome. No edge ends the run."
    )
    max_iter: Positive = _field(5, "Model requests in one visit.")


class KernelSection(Section):
    """A graph of nodes that collect, reason, act and verify."""

    nodes: dict[str, NodeSection] = _field(dict, "By name.")
    entry: str = _field("", "The first node. By default, the one listed first.")
    max_steps: Positive = _field(20, "Visits to nodes in one run.")
    permission: Annotated[Literal["readonly", "workspace", "full"], AnyCase] = _field(
        "workspace", "Which tool calls may go ahead."
    )
    workspace: str = _field("", "The folder that paths must stay in. By default, the working directory.")
    readers: Texts | None = _field(None, "The tools that `permission: readonly` allows.")


class PolicySection(Section):
    """How tools are offered and retried."""

    mode: Annotated[Literal["auto", "force", "intelligence", "disable"], AnyCase] = _field(
        "auto", "The model chooses; it must call one; it sees the best matches first; it gets none."
    )
    retry_on_fail: Count = _field(0, "Further tries of a tool call that fails.")


class LibrarySection(Section):
    """How an agent may gain tools while it runs."""

    search: bool = _field(False, "It may find stored functions and call them.")
    build: bool = _field(False, "It may have a function written, and call it.")


class ToolsSection(Section):
    """An agent's tools."""

    online_tool: dict[str, Texts] = _field(dict, "Tool names, by their server in app.mcp.custom.nodes.")
    local_tools: Texts = _field(list, "Stored records, injected functions, and `terminate`.")
    policy: PolicySection = Field(default_factory=PolicySection)
    library: LibrarySection = Field(default_factory=LibrarySection)


class ServerSection(Section):
    """How to reach an MCP server. Text may hold ${VARIABLE}."""

    url: str = _field("", "Where it is.")
    endpoint: str = _field("", "A path to put after the URL.")
    headers: dict[str, str] = _field(dict, "Sent with every request.")
    timeout: Seconds = _field(30, "Seconds for one request.")
    retry: Count = _field(0, "Further tries of a request that fails.")


class CustomSection(Section):
    nodes: dict[str, ServerSection] = _field(dict, "MCP servers, by name.")


class AppMcpSection(Section):
    custom: CustomSection = Field(default_factory=CustomSection)


class AppSection(Section):
    """Services that this agent and those inside it may use."""

    mcp: AppMcpSection = Field(default_factory=AppMcpSection)


class MemorySection(Section):
    """Earlier exchanges, kept for each conversation."""

    enabled: bool = _field(False, "Whether the agent remembers.")
    strategy: Annotated[Literal["local", "sqlite", "redis"], AnyCase] = _field("local", "Where it is kept.")
    size: Count = _field(20, "How many exchanges are kept.")
    ttl: Annotated[float, Field(ge=0, le=10**10)] = _field(
        3600, "Seconds until an exchange is forgotten. 0 is never."
    )
    path: str = _field("", "The SQLite file. By default, memory.db in FUNCTIONZ_HOME.")
    url: str = _field("", "The Redis server. By default REDIS_URL, or else the one on this machine.")


class GuardSection(Section):
    """Checks on the result, and on tool calls."""

    validator: str = _field("", "A Python expression over the result `x`.")
    retry: Count = _field(0, "Further tries after a result fails.")
    fallback: Annotated[Literal["error", "empty", "last"], AnyCase] = _field(
        "error", "When no try passes, or a react agent runs out of steps."
    )
    max_output_length: Count = _field(0, "A longer result is retried, then cut. 0 is no limit.")
    dangerous_command_block: bool = _field(False, "Refuse commands of critical and high risk.")
    high_risk_confirmation: bool = _field(False, "Refuse critical commands, and ask about high-risk ones.")
    require_approval: Texts = _field(list, "Tools that run only if a person approves each call.")
    audit_log: str = _field("", "A file that gets a line of JSON for each tool call.")


class RagSection(Section):
    """Passages that match the input, shown to the model."""

    enabled: bool = _field(False, "Whether passages are retrieved.")
    source: str = _field("", "A text file, or a folder of them.")
    top_k: Positive = _field(5, "How many passages.")
    chunk_size: Positive = _field(500, "The most characters in a passage.")
    backend: Annotated[Literal["simple", "chroma"], AnyCase] = _field("simple", "TF-IDF, or Chroma.")
    min_score: Annotated[float, Field(ge=0, le=1)] = _field(0.0, "The least similarity, from 0 to 1.")


class AgentConfig(Section):
    """An agent. Inside another, plain text stands for the stored record or injected tool of that name."""

    shorthand = "use"

    agent_id: str = _field("", "The name that it is stored and remembered under.")
    name: str = _field("", "Its name in traces. By default, agentId.")
    description: str = _field("", "What search, and an agent that has it as a tool, are told.")
    type: Annotated[AgentType, AnyCase] | None = _field(None, "Inside another agent, simple by default.")
    system_prompt: str | None = _field(None, "The model's instructions, sent as they are.")
    prompt: str | None = _field(None, "Another name for systemPrompt.")
    use: str = _field("", "A stored record or an injected tool, to run in place of a prompt.")
    output_schema: Annotated[dict[str, Any], BeforeValidator(_as_json)] = _field(
        dict, "A JSON Schema. The result is then data that fits it."
    )
    model: ModelSection | None = None
    react: ReactSection | None = None
    chain: ChainSection | None = None
    router: RouterSection | None = None
    parallel: ParallelSection | None = None
    kernel: KernelSection | None = None
    mcp: ToolsSection | None = None
    app: AppSection | None = None
    memory: MemorySection | None = None
    guard: GuardSection | None = None
    rag: RagSection | None = None

    @property
    def kind(self) -> str:
        """`type`, or what it is by default."""
        return self.type or ("use" if self.use else "simple")

    @property
    def instructions(self) -> str:
        return self.system_prompt or self.prompt or ""

    @property
    def servers(self) -> dict[str, ServerSection]:
        return self.app.mcp.custom.nodes if self.app else {}

    def tool_names(self) -> Iterator[str]:
        """Those that it or an agent inside it lists."""
        if self.kind == "use":
            yield self.use
        elif self.type == "react" and self.mcp:
            yield from (name for name in self.mcp.local_tools if name != "terminate")
            yield from (name for names in self.mcp.online_tool.values() for name in names)
        elif self.type == "kernel" and self.kernel:
            yield from (name for node in self.kernel.nodes.values() for name in node.tools)
        for _, agent in self.inner():
            yield from agent.tool_names()

    def inner(self) -> Iterator[tuple[Place, AgentConfig]]:
        """The agents that it runs, each with its place in this one."""
        if self.type == "chain" and self.chain:
            yield from ((("chain", "steps", at), step) for at, step in enumerate(self.chain.steps))
        elif self.type == "parallel" and self.parallel:
            yield from ((("parallel", "agents", at), one) for at, one in enumerate(self.parallel.agents))
        elif self.type == "kernel" and self.kernel:
            nodes = self.kernel.nodes.items()
            yield from ((("kernel", "nodes", at, "agent"), node.agent) for at, node in nodes if node.agent)
        elif self.type == "router" and (router := self.router):
            if router.classifier:
                yield ("router", "classifier"), router.classifier
            yield from ((("router", "routes", label), route) for label, route in router.routes.items())
            if router.default:
                yield ("router", "default"), router.default


def json_schema() -> dict[str, Any]:
    """The JSON Schema of a config, for an editor to complete and check one with."""
    definitions = AgentConfig.model_json_schema()["$defs"]
    for name, definition in definitions.items():
        for field in definition["properties"].values():
            field.pop("title", None)
        del definition["title"]
        definition |= {"additionalProperties": False, "patternProperties": {"^(x-|\\$schema$)": {}}}
        if name in (AgentConfig.__name__, ModelSection.__name__):
            definition["type"] = ["object", "string"]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "functionz agent",
        "type": "object",
        "required": ["type"],
        "allOf": [{"$ref": f"#/$defs/{AgentConfig.__name__}"}],
        "$defs": definitions,
    }
