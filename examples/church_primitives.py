"""The Church primitives as few-shot datasets, scored on 60 cases.

    python examples/church_primitives.py [GROUP...]

No case is among its dataset's examples, except for AND, OR and NOT, whose examples are their whole tables.
A reply counts only if it is exactly the expected output.
"""

import math
import sys
from collections.abc import Sequence
from itertools import groupby, product

from functionz import Context, Dataset, Functionz, Map, Term


def learned(name: str, description: str, examples: list) -> Term:
    return Dataset(examples, description).to_lam(name, temperature=0, max_tokens=12, stop=("\n",))


def truth(value: bool) -> str:
    return "TRUE" if value else "FALSE"


both = list(product([True, False], repeat=2))
and_table = [(f"{truth(a)} {truth(b)}", truth(a and b)) for a, b in both]
or_table = [(f"{truth(a)} {truth(b)}", truth(a or b)) for a, b in both]
not_table = [("TRUE", "FALSE"), ("FALSE", "TRUE")]
shown = [("cat", "dog"), ("1", "2"), ("red", "blue"), ("sun", "moon"), ("x", "y")]
unseen = [("apple", "pear"), ("42", "7"), ("north", "south"), ("tea", "milk")]

SUCC = learned("SUCC", "Add one.", [(n, n + 1) for n in (0, 1, 2, 5, 9, 13, 20)])
DOUBLE = learned("DOUBLE", "Multiply by two.", [(n, 2 * n) for n in (0, 1, 3, 7, 12)])
TRUE = learned("TRUE", "Select the first of two.", [(f"{a} {b}", a) for a, b in shown])
FALSE = learned("FALSE", "Select the second of two.", [(f"{a} {b}", b) for a, b in shown])
AND = learned("AND", "Logical and.", and_table)
OR = learned("OR", "Logical or.", or_table)
NOT = learned("NOT", "Logical not.", not_table)
IF = learned(
    "IF",
    "After TRUE, select the first of the two. After FALSE, select the second.",
    [(f"{truth(c)} {a} {b}", a if c else b) for a, b in shown[:3] for c in (True, False)],
)
PAIR = learned("PAIR", "Make a pair of two.", [(f"{a} {b}", f"({a}, {b})") for a, b in shown[:4]])
FST = learned("FST", "Take a pair's first item.", [(f"({a}, {b})", a) for a, b in shown[:3]])
SND = learned("SND", "Take a pair's second item.", [(f"({a}, {b})", b) for a, b in shown[:3]])
FACTORIAL = learned("FACTORIAL", "The factorial.", [(n, math.factorial(n)) for n in (0, 1, 2, 4)])
NUMERAL = learned(
    "NUMERAL",
    "Apply a function n times to x.",
    [
        ("n=0 add1 x=4", 4),
        ("n=2 add1 x=0", 2),
        ("n=3 add1 x=5", 8),
        ("n=1 double x=3", 6),
        ("n=2 double x=1", 4),
    ],
)

CASES = {
    "SUCC": [(SUCC, n, n + 1) for n in (3, 7, 10, 15, 42, 99, 127, 255)],
    "TRUE, FALSE": [(term, f"{a} {b}", (a, b)[term is FALSE]) for term in (TRUE, FALSE) for a, b in unseen],
    "AND, OR, NOT": [
        (term, *row) for term, table in ((AND, and_table), (OR, or_table), (NOT, not_table)) for row in table
    ],
    "IF": [(IF, f"{truth(c)} {a} {b}", a if c else b) for a, b in unseen[:3] for c in (True, False)],
    "PAIR, FST, SND": [
        (PAIR >> half, f"{a} {b}", (a, b)[half is SND]) for half in (FST, SND) for a, b in unseen
    ],
    "Composition": [(SUCC >> DOUBLE, n, 2 * (n + 1)) for n in (3, 4, 7, 10, 24, 49)],
    "Recursion": [(FACTORIAL, n, math.factorial(n)) for n in (3, 5, 6, 7, 8, 10)],
    "Numerals": [(NUMERAL, f"n={n} add1 x={x}", x + n) for n, x in ((1, 7), (3, 0), (4, 10), (0, 9))]
    + [(NUMERAL, f"n={n} double x={x}", x * 2**n) for n, x in ((1, 5), (2, 3), (3, 1), (4, 2))],
}


def main(library: Functionz, groups: Sequence[str] = ()) -> None:
    ctx, score, total = Context(library), 0, 0
    for group in groups or CASES:
        right = 0
        # A term's cases go together, so that a server reads each prompt once and then has it cached.
        for term, same in groupby(CASES[group], key=lambda case: case[0]):
            _, inputs, outputs = zip(*same, strict=True)
            replies = Map(term)(inputs, ctx)
            right += sum(reply.strip() == str(output) for reply, output in zip(replies, outputs, strict=True))
        print(f"{group:<16}{right}/{len(CASES[group])}", flush=True)
        score, total = score + right, total + len(CASES[group])
    print(f"{'Total':<16}{score}/{total} on {ctx.model().name}, {ctx.usage.total_tokens:,} tokens")


if __name__ == "__main__":
    main(Functionz(), sys.argv[1:])
