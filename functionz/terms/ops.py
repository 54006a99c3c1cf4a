"""The allow-list: every class that a stored term may name, by its op.

An op is part of the stored format, and so are the names and the defaults of its class's fields. A new field
needs a default that keeps the old behaviour. Any other change needs a new op, such as "loop/2".
"""

OPS = {
    "async_par/1": "functionz.terms.fanout:AsyncPar",
    "channel/1": "functionz.terms.channels:Channel",
    "compose/1": "functionz.terms.compose:Compose",
    "expression/1": "functionz.sandbox.expressions:Expression",
    "fst/1": "functionz.terms.fanout:Fst",
    "group_chat/1": "functionz.terms.chat:GroupChat",
    "guard/1": "functionz.terms.guard:Guard",
    "handoff/1": "functionz.terms.cases:Handoff",
    "identity/1": "functionz.terms.compose:Identity",
    "if/1": "functionz.terms.cases:If",
    "kernel/1": "functionz.kernel.graph:Kernel",
    "lam/1": "functionz.turn.lam:Lam",
    "loop/1": "functionz.terms.loop:Loop",
    "map/1": "functionz.terms.fanout:Map",
    "memory/1": "functionz.terms.memory:Memory",
    "model/1": "functionz.core.messages:ModelConfig",
    "node/1": "functionz.kernel.nodes:Node",
    "pair/1": "functionz.terms.fanout:Pair",
    "par/1": "functionz.terms.fanout:Par",
    "permission/1": "functionz.kernel.permission:Permission",
    "receive/1": "functionz.terms.channels:Receive",
    "ref/1": "functionz.core.term:Ref",
    "route/1": "functionz.terms.cases:Route",
    "sampling/1": "functionz.core.messages:Sampling",
    "send/1": "functionz.terms.channels:Send",
    "shared_memory/1": "functionz.terms.memory:SharedMemory",
    "skill/1": "functionz.skills.skill:Skill",
    "skill_agent/1": "functionz.skills.agent:SkillAgent",
    "snd/1": "functionz.terms.fanout:Snd",
    "tool/1": "functionz.terms.tool:Tool",
}
