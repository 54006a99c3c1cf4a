"""Declarative sessions: say what an agent is told and may do, and the one tool loop runs it.

`from functionz.sessions import *` gives all that a program needs. See docs/sessions.md.
"""

from functionz.core.messages import ToolCall, Usage
from functionz.core.term import Ref
from functionz.errors import ConfigError, ErrorCode, FunctionzError, ModelError, ResolveError, ToolError
from functionz.sessions.app import App
from functionz.sessions.groups import SessionGroup, loop, parallel, sequential
from functionz.sessions.instructions import (
    BestMatches,
    CanBuild,
    CanSearch,
    DynamicInstructions,
    DynamicInstructionStream,
    Instructions,
)
from functionz.sessions.llm_config import LLMConfig
from functionz.sessions.profiles import DynamicProfile, DynamicProfileModifier, Profile, ProfileModify
from functionz.sessions.runnable import Prompt, Response, Runnable
from functionz.sessions.runtime import Handler, Runtime, current_runtime, use_runtime
from functionz.sessions.saving import delete_conversation, saved_conversations
from functionz.sessions.scope import Environment, EnvironmentObject, current_run_id, run_scope
from functionz.sessions.session import LanguageModelSession
from functionz.sessions.styles import InputStyle, OutputStyle, Style
from functionz.sessions.tools import Tool
from functionz.sessions.tracing import Trace, console, jsonl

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
