"""Path delays and the search for the S-box (section 3.4)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import permutations

from cipherwright._design.circuit import Circuit
from cipherwright._design.latency import low_latency
from cipherwright._design.minimize import proved
from cipherwright._design.tasks import within
from cipherwright._papers.claim import Claim, Erratum
from cipherwright._sbox.load import sbox
from cipherwright._work import Budget

# One gate to a clause: its wire, its kind and its inputs. The paper's x1 is x0 here.
EXAMPLE_1 = """
    n0 not x0, n1 not x1, n2 not x2,
    a nand x0 x1, b nand n0 x2, c nand a b, y0 not c,
    d nand n1 x0, y1 nand a d,
    e nand x2 x0, f nand n2 x1, y2 nand e f
"""
# With the paper's numbering, in which x0 is the most significant bit
TABLE_15 = """
    n0 not x0, n1 not x1, n2 not x2, n3 not x3,
    a nand3 n0 n2 n3, b oai21 x1 x3 x0, y0 nand a b,
    a nand3 n0 x1 x3, b oai21 n2 n3 x0, y1 nand a b,
    a nand3 n2 x3 x1, b oai21 x0 n1 x2, y2 nand a b,
    a nand3 n1 x3 x2, b oai21 n0 n2 x1, y3 nand a b
"""
# The S-box of the Orthros PRF, which the catalogue lacks
ORTHROS = "1024386d9abefc75"

NOT_LEAST = "a circuit with a lower delay exists; `sbox circuit` prints it"
TOO_LOW = "no circuit of Table 14's gates is this fast, by exhaustive search"
# Heading, S-box, whether inverted, the printed delay, and the least where that rounds otherwise
TABLE_16 = (
    ("Orthros", ORTHROS, False, 10, None),
    ("Orthros_Inv", ORTHROS, True, 13, None),
    ("Midori-Sb0", "midori-sb0", False, 10, None),
    ("Midori-Sb1", "midori-sb1", False, 12, Erratum(11.48, NOT_LEAST)),
    ("QARMA-sigma0", "qarma-sigma0", False, 11, None),
    ("QARMA-sigma1", "qarma-sigma1", False, 12, Erratum(11.48, NOT_LEAST)),
    ("QARMA-sigma2", "qarma-sigma2", False, 13, Erratum(11.76, NOT_LEAST)),
    ("QARMA-sigma2_Inv", "qarma-sigma2", True, 13, Erratum(12.48, NOT_LEAST)),
    ("uLBC", "ulbc", False, 10, None),
    ("uLBC_Inv", "ulbc", True, 11, Erratum(12.76, TOO_LOW)),
)


def _delays(listing: str, bits: int, _: Budget) -> list[float]:
    gates = [clause.split() for clause in listing.split(",")]
    return list(Circuit(bits, gates, [f"y{i}" for i in range(bits)]).costs("ulbc")["delays"])


def _least_delay(name: str, inverted: bool, budget: Budget) -> float | None:
    return proved(sbox(name).inverse() if inverted else name, "delay", "ulbc", None, budget)


def _rewirings(table: Sequence[int]) -> set[tuple[int, ...]]:
    orders = [
        [sum((x >> i & 1) << place for i, place in enumerate(order)) for x in range(16)]
        for order in permutations(range(4))
    ]
    return {tuple(after[table[x]] for x in before) for before in orders for after in orders}


def _found(budget: Budget) -> int:
    wanted = _rewirings(sbox("ulbc").table)
    return sum(tuple(each["table"]) in wanted for each in within(budget, low_latency)["results"])


def claims() -> Iterator[Claim]:
    delays = partial(_delays, EXAMPLE_1, 3)
    yield Claim("Example 1: path delay of each output", [10.61, 8.63, 8.63], delays, decimals=2)
    yield Claim(
        "Table 15: path delays",
        [9.8, 10.1, 10.1, 10.1],
        partial(_delays, TABLE_15, 4),
        decimals=1,
        erratum=Erratum([9.91, 10.16, 10.16, 10.16], "these follow from Equation 1 and Table 14"),
    )
    yield Claim("Section 3.4.2: search results that are the S-box, rewired", 1, _found)
    for heading, name, inverted, printed, erratum in TABLE_16:
        compute, slow = partial(_least_delay, name, inverted), heading != "uLBC"
        item = f"Table 16, {heading}: least delay"
        yield Claim(item, printed, compute, decimals=0, slow=slow, erratum=erratum)
