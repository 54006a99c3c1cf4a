"""The library for other programs: as an MCP server, as an A2A agent, and as plain functions."""
