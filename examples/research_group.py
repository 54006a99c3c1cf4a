"""Two researchers work at once, a writer sums up their notebook, and an editor revises until it is done.

python examples/research_group.py "Heat pumps in old houses"
"""

import asyncio
import sys
from dataclasses import dataclass, field

from functionz.sessions import (
    App,
    DynamicInstructions,
    Environment,
    EnvironmentObject,
    Instructions,
    LanguageModelSession,
    Profile,
    Tool,
    loop,
    parallel,
    sequential,
)


@dataclass
class Notebook(EnvironmentObject):
    findings: list[str] = field(default_factory=list)


class SaveFinding(Tool):
    """Write one finding in the shared notebook."""

    notebook = Environment(Notebook)

    def call(self, finding: str) -> str:
        self.notebook.findings.append(finding)
        return "Saved."


@dataclass
class Researcher(DynamicInstructions):
    angle: str

    def body(self, session):
        yield Instructions(f"Research the {self.angle} of the topic. Save one finding, then state it.")
        yield SaveFinding()


class Writer(DynamicInstructions):
    notebook = Environment(Notebook)

    def body(self, session):
        yield Instructions("Write a two-sentence summary of the research.")
        for finding in sorted(self.notebook.findings):
            yield Instructions(f"From the notebook: {finding}")


def agent(name: str, instructions) -> LanguageModelSession:
    return LanguageModelSession(Profile(instructions).max_tokens(200)).named(name)


class Research(App):
    def body(self):
        editor = Instructions("Edit the text to be shorter. If it needs no change, repeat it and add [OK].")
        return sequential(
            parallel(agent("costs", Researcher("costs")), agent("risks", Researcher("risks"))),
            agent("writer", Writer()),
            loop(agent("editor", editor), until=lambda text: "[OK]" in text, max_iters=3),
        ).environment(Notebook())

    def on_log(self, event):
        if event["type"] == "member_end":
            print(f"{event['member']} finished", file=sys.stderr)


if __name__ == "__main__":
    envelope = asyncio.run(Research().run(" ".join(sys.argv[1:]) or "Heat pumps in old houses"))
    print(envelope["output"].replace("[OK]", "").strip())
    print(f"{envelope['usage']['total_tokens']} tokens, run {envelope['run_id']}")
