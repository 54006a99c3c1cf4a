"""The constructs that agents are built from, and their stored form."""

from functionz.runtime.terms.cases import Handoff, If, NoRoute, Route
from functionz.runtime.terms.channels import Channel, ChannelClosed, Receive, Send
from functionz.runtime.terms.chat import GroupChat
from functionz.runtime.terms.codec import NotData, dump_term, load_term
from functionz.runtime.terms.compose import Compose, Identity
from functionz.runtime.terms.fanout import AsyncPar, Fst, Map, Pair, Par, Snd
from functionz.runtime.terms.guard import Guard, Rejected
from functionz.runtime.terms.loop import Loop, StepLimit
from functionz.runtime.terms.memory import Conversation, Memory, SharedMemory
from functionz.runtime.terms.notation import lambda_text
from functionz.runtime.terms.tool import TermLike, Tool, as_term
from functionz.runtime.terms.tree import references, rewrite, walk

__all__ = [
    "AsyncPar", "Channel", "ChannelClosed", "Compose", "Conversation", "Fst", "GroupChat", "Guard", "Handoff",
    "Identity", "If", "Loop", "Map", "Memory", "NoRoute", "NotData", "Pair", "Par", "Receive", "Rejected",
    "Route", "Send", "SharedMemory", "Snd", "StepLimit", "TermLike", "Tool", "as_term", "dump_term",
    "lambda_text", "load_term", "references", "rewrite", "walk",
]  # fmt: skip
