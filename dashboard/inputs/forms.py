"""A form made from a function's schema, and its fields read back as arguments."""

from __future__ import annotations

import csv
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from flask import request

from functionz.builder.request.literals import parse_value
from functionz.core.errors import InputError
from functionz.core.masking import MASK
from functionz.core.messages import Schema, Signature
from functionz.core.schemas import checked_arguments, types_of
from functionz.core.values import as_text, plain
from functionz.dashboard.inputs import uploads
from functionz.dashboard.showing import display
from functionz.dashboard.site import masker
from functionz.library.file_calls import FILE_WORDS

_WORDS = {"string": "text", "array": "list", "object": "JSON object", "boolean": "yes or no"}
_PATHS = (None, "path")  # the formats of text that may name a file
_SAMPLES = {
    "list": "1, 2, 3",
    "list of text": "apple, pear",
    "JSON object": '{"key": "value"}',
    "date": "2026-01-31",
}


@dataclass(frozen=True)
class Filling:
    """What a field holds when its page opens."""

    text: str = ""
    files: Sequence[str] = ()
    is_withheld: bool = False
    """It had a value that the field would not send back as it was."""


@dataclass(frozen=True)
class Field:
    name: str
    schema: Schema
    required: bool
    takes_files: bool = False
    wants_files: bool = False
    """A file is what it is usually given."""

    @property
    def key(self) -> str:
        """Its name in the form, where a parameter must not clash with our own fields."""
        return f"arg.{self.name}"

    @property
    def files_key(self) -> str:
        return f"_file.{self.name}"

    @property
    def item(self) -> Field:
        """One of its items, if it is a list."""
        parts = (self.schema, *self.schema.get("anyOf", ()))
        items: Schema = next((part["items"] for part in parts if isinstance(part.get("items"), Mapping)), {})
        return Field(self.name, items, True)

    @property
    def types(self) -> set[str]:
        return types_of(self.schema) - {"null"}

    @property
    def type_name(self) -> str:
        if self.types == {"array"} and self.item.type_name == "text":
            return "list of text"
        named = " or ".join(_WORDS.get(kind, kind) for kind in sorted(self.types))
        return str(self.schema.get("format") or named or ("" if self.choices else "any value"))

    @property
    def choices(self) -> dict[str, Any]:
        parts = (self.schema, *self.schema.get("anyOf", ()))
        listed = [item for part in parts for item in part.get("enum", ())]
        return {
            as_text(item): item for item in listed or ([True, False] if self.types == {"boolean"} else [])
        }

    @property
    def control(self) -> str:
        if self.choices:
            return "select"
        return "number" if self.types and self.types <= {"integer", "number"} else "text"

    @property
    def placeholder(self) -> str:
        if "default" in self.schema:
            return self.written(self.schema["default"])
        return _SAMPLES.get(self.type_name, "")

    def written(self, value: Any) -> str:
        """The text that `read` takes back to `value`."""
        simple = plain(value)
        if simple is None:
            return ""
        is_safe = isinstance(simple, str) and self.read(simple) == simple
        return simple if is_safe else json.dumps(simple, ensure_ascii=False)

    def read(self, text: str) -> Any:
        if text in self.choices:
            return self.choices[text]
        if self.types == {"string"}:
            return text
        return self._read_list(text) if self.types == {"array"} else plain(parse_value(text))

    def filling(self, value: Any) -> Filling:
        """From what an earlier call was given."""
        paths = value if isinstance(value, list) else [value]
        # No other path comes back as an attached file, or typing one and running twice would lend it.
        if (
            self.takes_files
            and paths
            and all(isinstance(x, str) and uploads.Upload(x).is_kept for x in paths)
        ):
            return Filling(files=paths)
        text = self.written(value)
        if text:
            is_whole = MASK not in as_text(masker()(value)) and self.read(display.shown(text)) == plain(value)
        else:  # a blank field takes the default
            is_whole = self.required or self.schema.get("default") == value
        return Filling(text) if is_whole else Filling(is_withheld=True)

    def _read_list(self, text: str) -> Any:
        """JSON or Python, with or without its brackets. Or else one item a line, or commas between them."""
        text, item = text.strip(), self.item
        if text[:1] + text[-1:] in ("[]", "()"):
            whole = plain(parse_value(text))
            if isinstance(whole, list):
                return whole
        listed = plain(parse_value(f"[{text}]"))
        if isinstance(listed, list) and (item.types != {"string"} or all(isinstance(x, str) for x in listed)):
            return listed
        if text[:1] + text[-1:] == "[]":  # meant as JSON, so its brackets are no part of an item
            return text
        parts = text.split("\n") if "\n" in text else _cells(text)
        return [item.read(part) for part in map(str.strip, parts) if part]


def fields_of(signature: Signature, file_parameters: Sequence[str] = ()) -> list[Field]:
    """`file_parameters` are those that are known to have been given files."""
    schema, fields = signature.parameters, []
    for name, part in schema.get("properties", {}).items():
        field = Field(name, part if isinstance(part, Mapping) else {}, name in schema.get("required", ()))
        one = field.item if field.types == {"array"} else field
        if (
            not one.choices
            and ("string" in one.types or not one.types)
            and one.schema.get("format") in _PATHS
        ):
            wants = name in file_parameters or FILE_WORDS.search(name) or one.schema.get("format")
            field = replace(field, takes_files=True, wants_files=bool(wants))
        fields.append(field)
    return fields


def sent(fields: Sequence[Field]) -> dict[str, Filling]:
    """What the request's form has in them."""
    return {
        field.name: Filling(
            request.form.get(field.key, "").replace("\r\n", "\n"), uploads.attached(field.files_key)
        )
        for field in fields
    }


def arguments_from(fillings: Mapping[str, Filling], signature: Signature) -> dict[str, Any]:
    """A blank field takes its default. If it has none, it is empty text or None, where it can be."""
    arguments: dict[str, Any] = {}
    for field in fields_of(signature):
        given = fillings[field.name]
        if given.files:
            is_one = len(given.files) == 1 and field.types != {"array"}
            arguments[field.name] = given.files[0] if is_one else list(given.files)
        elif given.text:
            arguments[field.name] = field.read(given.text)
        elif field.required and "null" in types_of(field.schema) and field.types != {"string"}:
            arguments[field.name] = None
        elif field.required and field.wants_files:
            raise InputError(f"{field.name} is empty.", hint="Attach a file.")
        elif field.required and field.types == {"string"}:
            arguments[field.name] = ""
    return checked_arguments(arguments, signature)


def _cells(line: str) -> list[str]:
    try:
        return next(csv.reader([line], skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"That cannot be read as a list: {error}.", hint="Write one item a line.") from error
