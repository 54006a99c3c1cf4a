"""The MCP tools that look, try, save and run. A client's model reads these docstrings.

`$files`, `$reach` and `$judging` are filled in from the server's flags. The builder is imported at first use.
"""

from __future__ import annotations

from typing import Any

from functionz.builder.accounts import standing_notes
from functionz.core.arguments import left_over, with_files
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.errors import FunctionzError, InputError
from functionz.core.events import Event
from functionz.core.records import Draft
from functionz.core.term import Args
from functionz.registry.examples import trying
from functionz.registry.execution import RecordTerm
from functionz.sandbox.allowances import Trial
from functionz.servers.clients import checked_call
from functionz.servers.mcp_browsing import summary
from functionz.servers.mcp_calls import ClientCall


async def look(call: ClientCall, file: str, sheet: str = "", cells: str = "") -> str:
    """See a file before you write code for it: its sheets, each column's type, range and values, and its
    first cells with their addresses and formulas. Also for a text, a PDF, a docx, a folder or a glob.

    Args:
        file: Its path. $files
        sheet: See only the cells of this sheet.
        cells: See only these, such as "A1:H40", or for lines and pages "20:60".
    """
    from functionz.builder.request.attachments import attach
    from functionz.builder.request.describing import profile_texts
    from functionz.builder.request.looking import profiled
    from functionz.builder.write.tools import Look

    loan = await call.lender.lend([file])
    async with call.context(loan).span("look", op="look", input=file) as step:
        files, seen = await attach(step, loan.locations), list[str]()
        if not (sheet or cells) or not call.access.shares_values:
            files = [await profiled(step, files[0])]
            seen += profile_texts(files, brief=False)
        if not call.access.shares_values:
            seen.append("The library's owner shares only names and types with models.")
        elif not files[0].layout:
            seen.append(await step.call(Look(files), {"file": files[0].name, "sheet": sheet, "cells": cells}))
    return "\n\n".join(seen)


async def run_python(call: ClientCall, code: str, files: list[str] | None = None) -> str:
    """Try a script in the sandbox, and see what it prints, its last expression and the files that it makes.
    Nothing carries over, and no real file is changed. Installed: pandas, NumPy, SciPy, scikit-learn, DuckDB,
    matplotlib, openpyxl, XlsxWriter, pdfplumber and python-docx. Name any other package in a PEP 723 block
    at the top. These need no import: the stored functions; read_frame(path, sheet=None), a DataFrame of the
    table with titles and totals left out and numbers and dates parsed, which stacks a folder, with each
    row's file name in a column if you pass source="file"; read_table, the same as dicts;
    query("select ... from t", t=path); read_cells(path, sheet=None), a sheet as laid out, where rows[2][6]
    is G3; read_text, also of a PDF or docx; read_json; and output_path("chart.png"), the place to write a
    file. $reach

    Args:
        code: The script. It opens a file by its name.
        files: The paths that it reads. $files
    """
    from functionz.builder.request.attachments import attach
    from functionz.builder.write.replies import Objection
    from functionz.builder.write.tools import RunPython

    async def run(ctx: Context, script: Draft) -> None:
        trial = trying(ctx, call.library.host.executor, [script]).providing(Trial(keeps_files=True))
        await trial.call(trial.resolve(script.name), Args())

    loan = await call.lender.lend(files or ())
    async with call.context(loan, call.report.account).span("run_python", op="try", input=code) as step:
        try:
            printed: str = await step.call(RunPython(await attach(step, loan.locations), run), {"code": code})
        except Objection as objection:
            raise InputError(str(objection)) from None
    return printed


async def run_function(
    call: ClientCall, name: str, arguments: dict[str, Any] | None = None, files: list[str] | None = None
) -> Any:
    """Run a stored function and return its result, with the files that it makes. Code runs in a sandbox. A
    warning says that the result may be wrong, as when a file has changed its form: tell the user.

    Args:
        name: Its name, or name@3 for one version.
        arguments: Its arguments, by parameter name.
        files: The paths that it reads, lent for this call. Those that no argument names go, in order, to
            the required parameters that are left out. $files
    """
    term = call.library.host.resolve(name)
    loan = await call.lender.lend(files or (), arguments)
    given = Args(kwargs=loan.placed(arguments or {}))
    named = [loan.places[file] for file in files or ()]
    filled = with_files(given, term.signature().parameters, named)
    call.report.remark("warning", *left_over(given, filled, named))
    value = await call.reported(loan).call(term, term.accept(checked_call(term, filled.kwargs)))
    if isinstance(term, RecordTerm):
        call.report.remark("note", *standing_notes(term.record))
    return value


async def save_function(
    call: ClientCall,
    name: str,
    code: str,
    examples: list[dict[str, Any]],
    description: str = "",
    files: list[str] | None = None,
    drops: list[int] | None = None,
) -> dict[str, Any]:
    """Test a Python function and keep it for good. If it fails, nothing is stored and you are told why. Later
    files are checked against those of its examples. A new version has to pass the earlier examples.

    Args:
        name: The function that the code defines. To change one that you saved, use its name again.
        code: Its source, with imports, type hints and a docstring. Take every value and every file's path as
            a parameter, return the result, and let errors be raised. Stored functions, read_frame and the
            other readers need no import. Write a chart or other file to output_path("name.png"), and return
            the figures. A docstring line "Assumes: ..." is shown with each result, and one such as
            "Expects: order_id is unique" (or "is never blank", "is between 0 and 100", "is one of a, b")
            is checked on each file. $judging $reach
        examples: Calls that it must pass, each with `arguments` by name and, if you know it, the `expected`
            result.
        description: What it does, for search. By default, its docstring.
        files: The paths among the examples' arguments. The library keeps a copy. $files
        drops: The numbers of earlier examples that this version is meant to fail, as a refusal gave them.
    """
    from functionz.servers.submissions import Submission, submit

    loan = await call.lender.lend(files or (), [example.get("arguments") for example in examples])
    sent = Submission(name, code, examples, description, drops or ())
    async with call.context(loan).span("save_function", op="save", input=name) as step:
        saved = await submit(step, call, sent, loan)
        step.note(function=saved.record.name)
    return {**summary(saved.record), **saved.summary()}


async def roll_back(call: ClientCall, name: str, version: int | None = None) -> dict[str, Any]:
    """Make another version of a generated function the one that runs. No version is lost.

    Args:
        name: The function.
        version: By default, the one before the active one.
    """
    from functionz.servers.replacing import activate

    async with call.ctx.span("roll_back", op="activate", input=name) as step:
        return summary(await activate(step, name, version))


async def ask(call: ClientCall, request: str, files: list[str] | None = None) -> dict[str, Any]:
    """Answer a request with a stored function. If none fits, the library's own model writes one, which can
    take minutes.

    Args:
        request: What you want, in plain words, with its values.
        files: The paths that it is about. $files
    """
    from functionz.builder.ask import Ask
    from functionz.builder.question import Answer, Outcome, Question
    from functionz.servers.replacing import remember_sources

    def hear(event: Event) -> None:
        if not event.get("trial"):
            call.report.hear(event)
        if event.kind == "changed":
            changes.extend(event["messages"])

    loan, changes = await call.lender.lend(files or ()), list[str]()
    try:
        answer: Answer = await call.context(loan, hear).call(Ask(), Question(request, loan.locations))
    except FunctionzError as error:  # an answer holds its own warnings
        call.report.remark("change", *(text for text in changes if text not in error.message))
        raise
    if answer.outcome is Outcome.BUILT and answer.function:
        await in_thread(remember_sources, call.library.host, answer.function, loan)
    call.report.account.files += answer.files
    return answer.to_dict()
