"""Seeded damage to what our parsers read.

FUNCTIONZ_TEST_FUZZ=20 makes each test twenty times as long, from another seed.
"""

import os
import re
from contextlib import contextmanager, suppress

EFFORT = int(os.environ.get("FUNCTIONZ_TEST_FUZZ", "1"))
NOISE = [*"()[]{}'\"`\\\n\t ,:;*-=#$@|&<>", "\x00", "\ud800", "\x0c", "\u2028", "²", "٣", "1e999", "9" * 5000]


@contextmanager
def only(expected, given):
    try:
        with suppress(expected):
            yield
    except Exception as error:
        error.add_note(f"The input was {given!a:.2000}")
        raise


def damaged(dice, samples):
    """One of `samples` with a few tokens dropped, repeated, or replaced by noise or another's."""
    tokens, donor = (re.findall(r"\w+|\s+|.", dice.choice(samples)) for _ in range(2))
    for _ in range(dice.randint(1, 3)):
        start = dice.randint(0, len(tokens))
        end = start + dice.randint(0, 3)
        choices = [[], tokens[start:end] * 2, [dice.choice(NOISE)], [dice.choice(donor)]]
        tokens[start:end] = dice.choice(choices)
    return "".join(tokens)
