"""Retrieval for agents: documents cut into passages, stores that find them, and terms that use them."""

from functionz.rag.documents import Documents
from functionz.rag.passages import Passage
from functionz.rag.simple import SimpleVectorStore
from functionz.rag.store import Changes, VectorStore
from functionz.rag.tools import AgenticRAG, RAGTool, create_rag

__all__ = [
    "AgenticRAG", "Changes", "Documents", "Passage", "RAGTool", "SimpleVectorStore", "VectorStore",
    "create_rag",
]  # fmt: skip
