"""What a job prints, remarks and writes, as part of the run. A child could say anything."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from functionz.core import limits
from functionz.core.context import Context
from functionz.core.errors import FunctionzError
from functionz.core.text import shorten
from functionz.files.remarks import Offer
from functionz.sandbox.allowances import Trial
from functionz.sandbox.frames import BadFrame, Observed, Progressed, Remarked, Wrote
from functionz.sandbox.inside.link import OUTPUT_BYTES, REMARK_CHARS, check_outputs

if TYPE_CHECKING:
    from functionz.files.kept import Arriving
    from functionz.files.observe.observations import SeenInput

_REMARKS = 50  # of each level, so that notes cannot crowd out a warning
_STEPS = 1000
_PRINTED_CHARS = 20_000
_OBSERVED_CHARS = 1_000_000


@dataclass
class Sightings:
    """In the environment of a job whose inputs are observed, to receive what it saw."""

    inputs: list[SeenInput] = field(default_factory=list)


class Hearing:
    """On exit, what was printed becomes the span's `output`, and the end of it an error's `printed`."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._printed = b""
        self._remarks: dict[str, set[str]] = {"note": set(), "assumption": set(), "warning": set()}
        self._steps: set[tuple[str, int]] = set()
        self._file: Arriving | None = None
        self._files = self._bytes = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._file:
            self._file.close()
        if not (text := self._printed.decode(errors="replace")):
            return
        self._ctx.note(output=shorten(text, limits.OUTPUT_CHARS))
        if isinstance(error, FunctionzError):  # one that was passed on holds what its callee printed
            text = self._ctx.run.mask(text) + error.context.get("printed", "")
            error.context["printed"] = text[-_PRINTED_CHARS:]

    def printed(self, output: bytes) -> None:
        self._printed += output[: max(0, OUTPUT_BYTES - len(self._printed))]

    def remarked(self, frame: Remarked) -> None:
        heard, message = self._remarks.get(frame.level), self._brief(frame.message, REMARK_CHARS)
        if heard is not None and message not in heard and len(heard) < _REMARKS:
            heard.add(message)
            offer = Offer.read(frame.offer)
            facts = {"offer": offer.facts} if offer else {}
            self._ctx.emit("remark", level=frame.level, message=message, **facts)

    def observed(self, frame: Observed) -> None:
        from functionz.files.observe.observations import as_data, observations_in

        try:
            inputs = observations_in(self._ctx.run.mask(frame.inputs))
        except ValueError:
            raise BadFrame("a malformed observation") from None
        while len(json.dumps(as_data(inputs))) > _OBSERVED_CHARS:
            inputs.pop()
        if sightings := self._ctx.find(Sightings):
            sightings.inputs = inputs

    def progressed(self, frame: Progressed) -> None:
        if not 0 <= frame.done <= frame.total < 2**53 or not frame.total:
            return
        task = self._brief(frame.task, limits.NAME_CHARS)
        step = (task, 100 * frame.done // frame.total)
        if step not in self._steps and len(self._steps) < _STEPS:
            self._steps.add(step)
            self._ctx.emit("progress", task=task, done=frame.done, total=frame.total, unit="bytes")

    def wrote(self, frame: Wrote) -> str | None:
        """Where the file is kept, once it is whole."""
        from functionz.files.kept import OUTPUTS, Arriving
        from functionz.files.outputs import file_name

        ctx, trial = self._ctx, self._ctx.find(Trial)
        keep = trial is None or trial.keeps_files
        self._bytes += len(frame.piece)
        check_outputs(self._files + 1, self._bytes)
        file = self._file or Arriving(ctx.host.settings.home / OUTPUTS, file_name(frame.name), keep=keep)
        self._file = file
        if frame.piece:
            file.write(frame.piece)
            return None
        path = file.finish()
        self._file, self._files = None, self._files + 1
        ctx.emit("file", name=path.name, path=str(path), **({} if keep else {"trial": True}))
        return str(path)

    def _brief(self, text: str, most: int) -> str:
        return shorten(self._ctx.run.mask(text), most)  # masked first: half a secret would not be known
