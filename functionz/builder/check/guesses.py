"""Finding where code guessed at a file. Two versions that share such a guess agree, and prove nothing."""

from __future__ import annotations

from functionz.builder.check.keywords import keyword_rules
from functionz.builder.question import Job
from functionz.builder.request.attachments import examine
from functionz.builder.write.candidates import Candidate
from functionz.core.context import Context
from functionz.files.observe.sought import Seeking


async def guess_in(ctx: Context, job: Job, candidate: Candidate) -> str:
    """What the candidate takes for granted that its files do not bear out, or "" if nothing."""
    if assumed := candidate.account.said("assumption"):
        return f"it rests on a guess. {assumed[0].rstrip('.')}"
    if rules := keyword_rules(candidate.code, job.question.text):
        return rules
    sought = Seeking(candidate.code, candidate.arguments).tests() if job.reading.files else []
    tests = [test.texts for test in sought if test.is_words]
    texts = sorted({text for test in tests for text in test})
    held: set[str] = set()
    for file in job.reading.files if texts else ():
        held.update(await examine(ctx, "holds", file.location, texts))
    absent = next((test for test in tests if held.isdisjoint(test)), ())
    return f"it looks for {' or '.join(map(repr, absent))}, which the input does not hold" if absent else ""
