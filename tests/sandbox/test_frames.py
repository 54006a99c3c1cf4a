"""Whatever a child writes, the host reads frames or refuses it. It never fails in any other way."""

import json
import random

import pytest

from functionz.core.errors import FunctionzError, SandboxViolation
from functionz.sandbox import failures
from functionz.sandbox.frames import BadFrame, Failed, FrameReader, Returned
from functionz.sandbox.inside.link import framed
from functionz.sandbox.program import Program

TAGS = (
    "int float bytes datetime date time timedelta decimal complex range fraction uuid path dict set tuple ?"
)
WORDS = [
    "",
    "0x1f",
    "nan",
    "2024-01-01",
    "../x",
    "UTC",
    "\x00",
    "\ud800",
    "a" * 5000,
    "os",
    "a.b",
    "KeyError",
]
CAUSES = "read write missing import network subprocess memory_mb timeout arguments result restricted nested"


def data(chance, depth=0):
    match chance.randrange(4 if depth < 4 else 1):
        case 0:
            return chance.choice([None, True, 0, -1, 2**70, 1e308, *WORDS])
        case 1:
            return [data(chance, depth + 1) for _ in range(chance.randrange(4))]
        case 2:
            return {chance.choice(["$", "v", "k"]): data(chance, depth + 1) for _ in range(2)}
    return {"$": chance.choice(TAGS.split()), "v": data(chance, depth + 1)}


def message(chance):
    refusal = chance.choice([{}, {key: data(chance, 4) for key in ("message", "hint", "column")}])
    fields = chance.choice(
        [
            ["returned", 1, data(chance)],
            ["called", 1, 1, "f", [data(chance)], data(chance)],
            ["failed", 1, chance.choice(CAUSES.split()), *chance.choices(WORDS, k=5), refusal],
            [chance.choice(["died", "called"]), data(chance)],
            data(chance),
        ]
    )
    frame = bytearray(framed(json.dumps(fields).encode()))
    for _ in range(chance.choice([0, 0, 0, 1, 5])):
        frame[chance.randrange(len(frame))] = chance.randrange(256)
    return bytes(frame)


@pytest.mark.parametrize("seed", range(3))
def test_any_bytes_give_a_frame_or_a_refusal(seed):
    chance, seen = random.Random(seed), set()
    for _ in range(3000):
        reader = FrameReader()
        reader.feed(message(chance))
        try:
            frame = reader.next()
        except BadFrame as refusal:
            frame = refusal
        seen.add(type(frame).__name__)
        if isinstance(frame, Failed):
            assert isinstance(failures.failed(Program("f", ""), frame), FunctionzError)
    assert seen == {"Called", "Returned", "Failed", "Died", "BadFrame", "NoneType"}


def test_frames_may_be_split_anywhere():
    reader, frames = FrameReader(), []
    for byte in framed(b'["returned",1,"a"]') + framed(b'["returned",2,[]]'):
        reader.feed(bytes([byte]))
        frames += filter(None, [reader.next()])
    assert frames == [Returned(1, "a"), Returned(2, [])]


@pytest.mark.parametrize(
    "written",
    [b"\xff\xff\xff\xff", framed(b"[" * 50_000), framed(b'["returned",9,0]')],
    ids=["huge", "deep", "another job"],
)
def test_a_child_that_breaks_the_protocol_is_stopped(box, written):
    with pytest.raises(SandboxViolation, match="sent the host"):
        box.run("import os, time\ndef f(data):\n    os.write(3, data)\n    time.sleep(99)", written)
