"""A term written as a lambda expression."""

from __future__ import annotations

from functionz.core import limits
from functionz.core.term import Ref, Term
from functionz.core.text import printable
from functionz.core.values import as_text
from functionz.runtime.terms.cases import Handoff, If, Route
from functionz.runtime.terms.channels import Receive, Send
from functionz.runtime.terms.chat import GroupChat
from functionz.runtime.terms.compose import Compose, Identity
from functionz.runtime.terms.fanout import Fst, Map, Pair, Par, Snd
from functionz.runtime.terms.guard import Guard
from functionz.runtime.terms.loop import Loop
from functionz.runtime.terms.memory import Memory
from functionz.runtime.terms.tool import Tool
from functionz.runtime.terms.tree import children, too_deep

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def lambda_text(term: Term) -> str:
    """`term` on one line, such as `λx. summarise(PAIR(pros(x), cons(x)))`."""
    return printable(f"λx. {_applied(term, 'x', 0)}")


def _applied(term: Term, x: str, depth: int) -> str:
    if depth > limits.TERM_DEPTH:
        raise too_deep()
    if not x.isidentifier() and isinstance(term, (Pair, Par, If, Route, Handoff)):
        return f"(λx. {_applied(term, 'x', depth)})({x})"  # bound once, since these use their input twice

    def on(part: Term, argument: str = x) -> str:
        return _applied(part, argument, depth + 1)

    def function(part: Term) -> str:
        body = on(part, "x")
        return part.label if body == f"{part.label}(x)" else f"λx. {body}"

    match term:
        case Identity():
            return x
        case Compose(steps):
            for step in steps:
                x = on(step, x)
            return x
        case Fst() | Snd():
            return f"{term.label.upper()}({x})"
        case Pair() | Par():
            return f"{'PAIR' if isinstance(term, Pair) else 'PAR'}({', '.join(map(on, children(term)))})"
        case Map(body):
            return f"MAP({function(body)})({x})"
        case If(cond, then, otherwise):
            return f"IF {on(cond)} THEN {on(then)} ELSE {on(otherwise)}"
        case Route(selector, cases, default) | Handoff(selector, cases, default):
            arms = [
                f"{as_text(label)} → {on(case)}" for label, case in cases.items() if isinstance(case, Term)
            ]
            return f"CASE {on(selector)} [{', '.join(arms + ([f'_ → {on(default)}'] if default else []))}]"
        case Loop(body, condition, steps):
            again = f"IF {on(condition, 'y')} THEN y ELSE self(y)" if condition else "self(y)"
            return f"Y{str(steps).translate(_SUBSCRIPTS)}(λself. λx. (λy. {again})({on(body, 'x')}))({x})"
        case Guard(agent, validator):
            return f"{{y = {on(agent)} | {on(validator, 'y')}}}" if validator else on(agent)
        case Memory(agent, store):
            return f"{on(agent)} [Γ ∪ {{{', '.join(map(str, store))}}}]"
        case Send(agent, channel):
            return f"{channel.name}!({on(agent)})"
        case Receive(channel, handler):
            return f"{channel.name}?(y). {on(handler, 'y') if handler else 'y'}"
        case GroupChat(agents, rounds):
            chat = f"Y{str(rounds).translate(_SUBSCRIPTS)}(CHAT[{', '.join(map(function, agents))}])({x})"
            return on(term.summary_agent, chat) if term.summary_agent else chat
        case Tool() | Ref():
            return f"{term.label}({x})"
    if text := getattr(term, "text", ""):  # an `Expression`, which is a lambda's body already
        return str(text) if x == "x" else f"(λx. {text})({x})"
    inside = ", ".join(map(function, children(term)))
    return f"{term.label}[{inside}]({x})" if inside else f"{term.label}({x})"
