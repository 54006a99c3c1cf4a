"""A call that is made over and over, perhaps each time on another file: what `map` and routines run."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from functionz.builder.correct.past import Past, past_request
from functionz.builder.request.arguments import suits
from functionz.builder.request.attachments import locate, read_grants
from functionz.core.advice import Advice
from functionz.core.errors import InputError, NotFound, did_you_mean
from functionz.core.grants import Grants
from functionz.core.messages import Schema
from functionz.core.records import Record
from functionz.core.term import Args
from functionz.core.text import texts
from functionz.files import split_options
from functionz.files.options import with_options
from functionz.library.file_sets import read_set
from functionz.library.host import LibraryHost

FILE_WORDS = re.compile(r"(?i)(?:^|_)(?:file|path|filename|filepath)s?(?:_|$)")


@dataclass(frozen=True)
class StandingCall:
    arguments: Mapping[str, Any] = field(default_factory=dict)
    lent: Sequence[str] = ()
    """The files that every call may read."""
    parameter: str | None = None
    """The one that gets each file."""
    as_list: bool = False
    options: str = ""
    """For the reader, such as `::decimal=comma`, where a file brings none."""
    together: Sequence[str] = ()
    """In place of `parameter`: those that get a set of files. Their `arguments` are only a sample."""

    @property
    def file_parameters(self) -> list[str]:
        return [name for name, value in self.arguments.items() if set(texts(value)) & set(self.lent)]

    def on(self, file: str | None) -> tuple[Args, Grants]:
        """The arguments for one file, or for none, and what has to be lent."""
        if file is not None and self.together:
            return self._on_set(Path(file))
        if file is None or self.parameter is None:
            return Args(kwargs=self.arguments), read_grants(self.lent)
        location = file + self.options if split_options(file)[0] == file else file
        given = {**self.arguments, self.parameter: [location] if self.as_list else location}
        return Args(kwargs=given), read_grants([*self.lent, file])

    def taking_sets(self, parameters: Sequence[str]) -> StandingCall:
        """With new files for all of these in each call."""
        others = set(texts({name: value for name, value in self.arguments.items() if name not in parameters}))
        return replace(self, together=list(parameters), lent=[file for file in self.lent if file in others])

    def takes_many(self, parameter: str) -> bool:
        return isinstance(self.arguments[parameter], list)

    def options_of(self, parameter: str) -> list[str]:
        """How the files of a set are read, for one of its parameters."""
        return next(iter(texts(self.arguments[parameter]))).split("::")[1:]

    def reading(self, parameter: str, options: Sequence[str]) -> StandingCall:
        """With these in place of `options_of` that parameter."""
        sample = with_options(next(iter(texts(self.arguments[parameter]))).partition("::")[0], options)
        given = [sample] if self.takes_many(parameter) else sample
        return replace(self, arguments={**self.arguments, parameter: given})

    def _on_set(self, listing: Path) -> tuple[Args, Grants]:
        given, lent = dict(self.arguments), list(self.lent)
        for name, files in read_set(listing, self.together).items():
            if len(files) > 1 and not self.takes_many(name):
                raise InputError(f"{name} takes one file, and was given {len(files)}.")
            located = [file if "::" in file else with_options(file, self.options_of(name)) for file in files]
            given[name] = located if self.takes_many(name) else located[0]
            lent += files
        return Args(kwargs=given), read_grants(lent)


def standing_call(
    record: Record,
    built: StandingCall | None,
    given: Args,
    lent: Sequence[str] = (),
    *,
    per_file: bool,
    into: str | None = None,
    own_defaults: bool = False,
) -> StandingCall:
    """`given`, over the arguments that `ask` built the function with. Raises if no call could work.

    Args:
        into: The parameter for each file, where that is not plain.
        own_defaults: The user has said what the arguments are, so those of the build need not be known.
    """
    parameters = record.definition.parameters
    named = {name: _located(value, lent) for name, value in given.named(parameters).items()}
    call = replace(built or StandingCall(), lent=[*(built.lent if built else ()), *map(locate, lent)])
    if per_file:
        call = _taking_files(call, into or _file_parameter(record, call, named), record)
        if call.parameter in named:
            raise InputError(f"Each file goes to {call.parameter}, so --args cannot set it.")
    arguments = {name: value for name, value in call.arguments.items() if name != call.parameter} | named
    # A file that it was built with is lent only for as long as an argument still names it.
    used = {*texts(arguments), *map(locate, lent)}
    call = replace(
        call, arguments=arguments, lent=[file for file in dict.fromkeys(call.lent) if file in used]
    )
    check_fit(call, record)
    unsaid = parameters.get("properties", {}).keys() - {call.parameter, *named}
    if built is None and record.provenance.request and unsaid and not own_defaults:
        raise InputError(
            f"The log no longer says what {record.name} was built with for {', '.join(sorted(unsaid))}.",
            hint="Give the arguments with --args, or --args '{}' for the function's own defaults.",
        )
    return call


def check_fit(call: StandingCall, record: Record) -> None:
    """Raise unless the call has the arguments that `record` needs, and no other."""
    parameters, names = record.definition.parameters, {*call.arguments, *filter(None, [call.parameter])}
    known = parameters.get("properties", {})
    if "*args" in names:
        raise InputError(f"--args has more values than {record.name} has parameters.")
    if (unknown := sorted(names - known.keys())) and not parameters.get("additionalProperties"):
        hint = did_you_mean(unknown[0], known) or f"It takes: {', '.join(known) or 'nothing'}."
        raise InputError(f"{record.name}@{record.version} has no parameter {unknown[0]}.", hint=hint)
    if missing := [name for name in parameters.get("required", ()) if name not in names]:
        raise InputError(
            f"{record.name}@{record.version} needs a value for {', '.join(missing)}.",
            hint=f"Give it with --args '{{\"{missing[0]}\": ...}}', or a file with --file.",
            advice=Advice.REMAKE_ROUTINE,
        )


def could_take_a_file(parameters: Schema) -> list[str]:
    schemas = parameters.get("properties", {})
    return [name for name, schema in schemas.items() if suits("", schema) or suits([], schema)]


def as_built(host: LibraryHost, record: Record) -> StandingCall | None:
    """The call that `ask` built this version for, if the log still has it."""
    try:
        past = past_request(host, record.provenance.run_id)
    except (NotFound, InputError):
        return None
    return as_asked(past, record) if past.function == record.name else None  # or it is a part of another


def as_asked(past: Past, record: Record) -> StandingCall:
    """The call that answered a request."""
    known = record.definition.parameters.get("properties", {})
    arguments = {name: value for name, value in past.arguments.items() if name in known}
    files = {split_options(file)[0] for file in past.question.files}
    return StandingCall(arguments, [text for text in texts(arguments) if text.partition("::")[0] in files])


def _file_parameter(record: Record, built: StandingCall, named: Mapping[str, Any]) -> str:
    parameters = record.definition.parameters
    free = [name for name in could_take_a_file(parameters) if name not in named]
    had_one = [name for name in free if name in built.file_parameters]
    needed = [name for name in free if name in parameters.get("required", ()) and name not in built.arguments]
    likely = had_one or needed or free
    if not had_one:
        likely = [name for name in likely if FILE_WORDS.search(name)] or likely
    if not likely:
        raise InputError(f"{record.name} has no parameter left that could take a file.")
    if len(likely) > 1:
        raise InputError(
            f"{record.name} could take the file as {' or '.join(likely)}.",
            hint=f"Say which, as in --into {likely[0]}, and give the others with --args or --file.",
        )
    return likely[0]


def _taking_files(call: StandingCall, parameter: str, record: Record) -> StandingCall:
    schema = record.definition.parameters.get("properties", {}).get(parameter, {})
    was = call.arguments.get(parameter)
    options = next(("".join(text.partition("::")[1:]) for text in texts(was) if text in call.lent), "")
    as_list = isinstance(was, list) or not suits("", schema)
    return replace(call, parameter=parameter, as_list=as_list, options=options)


def _located(value: Any, lent: Sequence[str]) -> Any:
    """With each lent file by its full path, since the call is made from any folder."""
    if isinstance(value, dict):
        return {key: _located(item, lent) for key, item in value.items()}
    if isinstance(value, list):
        return [_located(item, lent) for item in value]
    paths = {os.path.realpath(file.partition("::")[0]) for file in lent}
    is_lent = any(os.path.realpath(text.partition("::")[0]) in paths for text in texts(value))
    return locate(value) if is_lent else value
