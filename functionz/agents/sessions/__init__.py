"""Declarative sessions: say what an agent is told and may do, and the one tool loop runs it.

`from functionz.agents.sessions import *` gives all that a program needs. See docs/sessions.md.
"""

from functionz.agents.sessions.app import App
from functionz.agents.sessions.groups import SessionGroup, loop, parallel, sequential
from functionz.agents.sessions.instructions import (
    BestMatches,
    CanBuild,
    CanSearch,
    DynamicInstructions,
    DynamicInstructionStream,
    Instructions,
)
from functionz.agents.sessions.llm_config import LLMConfig
from functionz.agents.sessions.profiles import DynamicProfile, DynamicProfileModifier, Profile, ProfileModify
from functionz.agents.sessions.runnable import Prompt, Response, Runnable
from functionz.agents.sessions.runtime import Handler, Runtime, current_runtime, use_runtime
from functionz.agents.sessions.saving import delete_conversation, saved_conversations
from functionz.agents.sessions.scope import Environment, EnvironmentObject, current_run_id, run_scope
from functionz.agents.sessions.session import LanguageModelSession
from functionz.agents.sessions.styles import InputStyle, OutputStyle, Style
from functionz.agents.sessions.tools import Tool
from functionz.agents.sessions.tracing import Trace, console, jsonl
from functionz.core.errors import ConfigError, ErrorCode, FunctionzError, ModelError, ResolveError, ToolError
from functionz.core.messages import ToolCall, Usage
from functionz.core.term import Ref

YaoError = FunctionzError

__all__ = [
    "App", "BestMatches", "CanBuild", "CanSearch", "ConfigError", "DynamicInstructionStream",
    "DynamicInstructions", "DynamicProfile", "DynamicProfileModifier", "Environment", "EnvironmentObject",
    "ErrorCode", "FunctionzError", "Handler", "InputStyle", "Instructions", "LLMConfig",
    "LanguageModelSession", "ModelError", "OutputStyle", "Profile", "ProfileModify", "Prompt", "Ref",
    "ResolveError", "Response", "Runnable", "Runtime", "SessionGroup", "Style", "Tool", "ToolCall",
    "ToolError", "Trace", "Usage", "YaoError", "console", "current_run_id", "current_runtime",
    "delete_conversation", "jsonl", "loop", "parallel", "run_scope", "saved_conversations",
    "sequential", "use_runtime",
]  # fmt: skip
