"""A small graph of nodes that collect, reason, act and verify."""

from functionz.agents.kernel.graph import Kernel, KernelStopped
from functionz.agents.kernel.nodes import Kind, Node, State
from functionz.agents.kernel.permission import Permission

__all__ = ["Kernel", "KernelStopped", "Kind", "Node", "Permission", "State"]
