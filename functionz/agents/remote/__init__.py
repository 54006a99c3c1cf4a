"""Other programs as terms: the tools of an MCP server, and remote A2A agents.

Making, storing or loading one of these connects to nothing and needs no extra. Running it does.
"""

from functionz.agents.remote.a2a import A2AClient, AgentCard
from functionz.agents.remote.a2a_facts import A2ATask, CardSkill
from functionz.agents.remote.mcp import MCPServer, MCPTool, mcp_tools

__all__ = ["A2AClient", "A2ATask", "AgentCard", "CardSkill", "MCPServer", "MCPTool", "mcp_tools"]
