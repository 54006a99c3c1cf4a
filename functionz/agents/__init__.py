"""Agents made of records: YAML configs, sessions, the node kernel, skills, documents and remote tools."""
