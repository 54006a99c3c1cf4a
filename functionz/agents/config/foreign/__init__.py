"""Other frameworks' files: telling which one a file belongs to, and the lint rules that fit it.

Much of such an agent is set up in code that a file does not show. So only what the file itself proves is
an error.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from functionz.agents.config.document import Document
from functionz.agents.config.findings import Report
from functionz.agents.config.foreign import autogen, crewai, dify, langchain
from functionz.agents.config.schema import AGENT_TYPES


@dataclass(frozen=True)
class Framework:
    name: str
    recognises: Callable[[Document], bool]
    check: Callable[[Document, Report], None]


# The most distinctive first.
_FRAMEWORKS = (
    Framework("Dify", dify.recognises, dify.check),
    Framework("CrewAI", crewai.recognises, crewai.check),
    Framework("LangChain", langchain.recognises, langchain.check),
    Framework("AutoGen", autogen.recognises, autogen.check),
)


def recognise(document: Document) -> Framework | None:
    """The framework that wrote `document`, or None for one of ours and for one that is nobody's."""
    data = document.data
    if isinstance(data, dict):
        kind = str(data.get("type")).lower()
        if "agentId" in data or "systemPrompt" in data or (kind in AGENT_TYPES and kind in data):
            return None
    return next((framework for framework in _FRAMEWORKS if framework.recognises(document)), None)
