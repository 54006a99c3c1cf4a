"""A research agent: decompose a topic, research the parts in parallel, synthesise, revise until approved.

    python examples/research_agent.py "Why do tides differ between coasts?"

It is saved as `research`, so afterwards `functionz run research TOPIC` does the same, and can be resumed.
"""

import sys

from functionz import (
    Context,
    Expression,
    Fst,
    Functionz,
    Guard,
    Identity,
    If,
    Lam,
    Loop,
    Map,
    Pair,
    lambda_text,
)

decompose = Guard(
    Lam("decompose", "Break the topic into three questions. Write one on each line, and nothing else."),
    Expression("2 <= len([line for line in x.splitlines() if line.strip()]) <= 5"),
    retry=2,
)
research = Lam("research", "Answer the question in a short paragraph. Say so where you are unsure.")
synthesise = Lam("synthesise", "You get a topic and notes on it. Write a short report from the notes.")
critique = Lam("critique", "If this report is clear and complete, reply APPROVED. If not, say what it lacks.")
revise = Lam("revise", "You get a report and a critique of it. Write the improved report, and nothing else.")

# The loop's value is a pair: a report, and the critique of it.
review = Pair(Identity(), critique)
approved = Expression("x[1].strip().upper().startswith('APPROVED')")
polish = review >> If(approved, Identity(), Loop(revise >> review, approved, max_steps=3)) >> Fst()

agent = Pair(Identity(), decompose >> Map(research)) >> synthesise >> polish


def main(topic: str, library: Functionz) -> None:
    library.save_term("research", agent, description="Research a topic and write a short report on it.")
    print(lambda_text(agent), end="\n\n")
    ctx = Context(library)
    report = agent(topic, ctx)
    ctx.print_trace()
    print(f"\n{report}")


if __name__ == "__main__":
    main(" ".join(sys.argv[1:]) or "Why do tides differ between coasts?", Functionz())
