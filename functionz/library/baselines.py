"""What a model does without a library, for `functionz eval` to compare with."""

from __future__ import annotations

import ast
import contextlib
import re
from typing import Any

from functionz.builder import models
from functionz.builder.ask import begin
from functionz.builder.question import Question
from functionz.builder.request.attachments import examine, with_files_located
from functionz.builder.request.describing import request_text
from functionz.builder.request.literals import parse_value
from functionz.builder.request.looking import looked_at
from functionz.builder.write.replies import code_in
from functionz.core.context import Context
from functionz.core.messages import Request
from functionz.core.prompts import conversation, prompt
from functionz.core.term import Args
from functionz.model.calls import ask_model
from functionz.sandbox.program import READERS, Program
from functionz.sandbox.runner import run_program

_TYPE_NAMES = {
    bool: "true or false",
    int: "a number",
    float: "a number",
    list: "a JSON list",
    dict: "a JSON object",
}


async def answer_directly(ctx: Context, question: Question, kind: type) -> Any:
    """The model is shown the start of each file, and told the answer's type. A number may come with words."""
    async with ctx.span("direct answer") as run:
        run, job = await begin(run, question)
        files = [file for file in job.reading.files if not file.is_private]
        shown = [f"{file.name}:\n{await examine(run, 'look', file.location)}" for file in files]
        request = "\n\n".join([*shown, question.text])
        messages = conversation("baseline_direct", request=request, kind=_TYPE_NAMES.get(kind, "plain text"))
        reply = await ask_model(
            run, Request(messages, sampling=models.sampling(run.model(), 100)), partial=True
        )
    text = reply.text.strip().removesuffix(".")
    if kind is str:
        return text.strip("'\"")
    if kind in (list, dict):
        return parse_value(text)
    text = text.lower().replace(",", "")
    numbers = re.findall(r"-?\d+(?:\.\d+)?", text) if kind in (int, float) else []
    return parse_value(numbers[-1] if numbers else text)


async def run_throwaway_code(ctx: Context, question: Question) -> Any:
    """The model writes a script, which is run once and forgotten. It has our profile and readers."""
    async with ctx.span("throwaway code") as run:
        run, job = await begin(run, question)
        reading, request = (await looked_at(run, job)).reading, question.text
        if reading.files:
            request = prompt(
                "baseline_files", request=request_text(reading, brief=models.maker_is_small(run))
            )
        messages = conversation("baseline_code", request=request)
        reply = await ask_model(
            run, Request(messages, sampling=models.sampling(run.model(), 600)), partial=True
        )
        script = code_in(reply.text)
        with contextlib.suppress(SyntaxError, ValueError, RecursionError):  # for the sandbox to report
            script = _with_result(with_files_located(ast.parse(script), reading.files))
        source = f"{script}\n\ndef throwaway():\n    return result\n"
        return await run_program(
            Program("throwaway", source, readers=READERS, grants=run.grants), Args(), run
        )


def _with_result(tree: ast.Module) -> str:
    """A script that ends by printing its answer, or by naming it otherwise, has still worked it out."""
    script = ast.unparse(tree)
    if any(ast.unparse(line).startswith("result = ") for line in tree.body):
        return script
    match tree.body[-1:]:
        case (
            [ast.Expr(ast.Call(ast.Name("print"), [*_, answer]))]
            | [ast.Expr(answer)]
            | [ast.Assign([answer])]
        ):
            return f"{script}\nresult = {ast.unparse(answer)}"
    return script
