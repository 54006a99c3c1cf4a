"""Declarative sessions."""
