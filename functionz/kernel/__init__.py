"""A small graph of nodes that collect, reason, act and verify."""

from functionz.kernel.graph import Kernel, KernelStopped
from functionz.kernel.nodes import Kind, Node, State
from functionz.kernel.permission import Permission

__all__ = ["Kernel", "KernelStopped", "Kind", "Node", "Permission", "State"]
