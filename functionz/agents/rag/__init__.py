"""Retrieval for agents: documents cut into passages, stores that find them, and terms that use them."""

from functionz.agents.rag.documents import Documents
from functionz.agents.rag.passages import Passage
from functionz.agents.rag.simple import SimpleVectorStore
from functionz.agents.rag.store import Changes, VectorStore
from functionz.agents.rag.tools import AgenticRAG, RAGTool, create_rag

__all__ = [
    "AgenticRAG", "Changes", "Documents", "Passage", "RAGTool", "SimpleVectorStore", "VectorStore",
    "create_rag",
]  # fmt: skip
