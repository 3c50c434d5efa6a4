"""The other attacks: Tables 5, 16, 17 and 18, and Appendix D."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial

from cipherwright import _native
from cipherwright._attacks import degree, impossible, integral, margin, saturation, structural
from cipherwright._attacks.common import call
from cipherwright._attacks.distinguishers import Usable
from cipherwright._catalog.pipo import OFFSETS, pipo_128, pipo_256
from cipherwright._cipher import Cipher
from cipherwright._language.bits import Bits, cat
from cipherwright._language.designs import permutation
from cipherwright._papers.claim import Claim, Erratum, full_diffusion
from cipherwright._report.job import Data
from cipherwright._sbox.sbox import SBox
from cipherwright._trails.cluster import listing
from cipherwright._trails.query import Query
from cipherwright._work import Budget

# The distinguisher's rounds, and the key recovery's with 128 and 256 bits
TABLE_5 = {
    "differential": (6, 9, 11),
    "linear": (6, 9, 11),
    "impossible": (4, 6, 8),
    "boomerang": (6, 8, 10),
}
# The differential of the 9-round attack. The printed input lacks a digit; its reordering has it.
ATTACKED = "8800088008088000", "0010000200010018"
# S3, S5^1 and S5^2, as the circuit in the catalogue computes them
PARTS = (
    "0407050003020106",
    "0009171c051a130e08011d160f121b04141f030a110c071819060d101e150b02",
    "00011a1f1c1d1e1b0a12100816061404191807020d0c0b0e170f091103130515",
)
# fmt: off
# The paper does not print the ends. These are ends of best trails that come nearest to its figures.
# Then the printed counts by weight from 16 or 27, and those that an exhaustive listing gives.
TABLE_16 = (
    (3, "input", "0100000100010100", [64, 512, 904, 5024, 7380, 12560, 7488, 4416, 6656],
                                     [16, 128, 452, 1256, 3156, 8956, 23840, 49660, 90296]),
    (3, "output", "0108080000402200", [32, 0, 64, 0, 512, 0, 1546, 2395, 4847],
                                      [16, 0, 32, 0, 256, 0, 773, 1579, 5103]),
    (4, "input", "0009000001000108", [56, 688, 2176, 1598, 3088, 5000],
                                     [28, 344, 1088, 1598, 1544, 5000]),
    (4, "output", "000100400008c000", [128, 576, 960, 2816, 5472, 19936],
                                      [64, 576, 1776, 4112, 6448, 21344]),
)
# fmt: on
TWICE = "many printed counts are two or four times those of any end"


def _impossible(rounds: int, budget: Budget) -> int | None:
    found = impossible.find(pipo_128, budget, "differential", rounds)
    return int(found["count"]) if found["status"] == "optimal" else None


def _attack(budget: Budget) -> list[float]:
    first, last = ATTACKED
    weight = listing(
        Query(pipo_128, "differential", 6, input=first, output=last), budget, 64.42, 0
    )["weight"]
    query = [Usable(6, weight or 0, ([first], [last])).native(pipo_128, "differential")]
    (ways,) = call("attack", _native.key_recoveries, pipo_128.with_rounds(9), (query, 1), budget)
    # The paper's way: one round before, whose key is guessed first.
    way = next((way for way in ways or [] if way["before"] == 1 and way["guessed_first"]), None)
    return [weight, way["guessed"], way["data"], way["time"]] if way else []


def _fan(rounds: int, side: str, end: str, budget: Budget) -> list[list[float]]:
    ends = (end, None) if side == "input" else (None, end)
    query = Query(pipo_128, "differential", rounds, input=ends[0], output=ends[1])
    counts: list[list[float]] = listing(query, budget, 8 * rounds, 0)["counts"]
    return counts


def _counts(rounds: int, side: str, end: str, budget: Budget) -> list[float]:
    bins: Counter[int] = Counter()
    for weight, count in _fan(rounds, side, end, budget):
        bins[math.ceil(weight - 1e-6)] += int(count)
    return [bins[weight] for weight in range(min(bins, default=0), 8 * rounds + 1)]


def _hats(budget: Budget) -> list[float]:
    fans = (_fan(*row[:3], budget) for row in TABLE_16)
    return [-math.log2(sum(count * 4**-weight for weight, count in fan) or 1) / 2 for fan in fans]


def _equations(budget: Budget) -> list[int]:
    """Of a design that has PIPO's small S-boxes as often as PIPO does."""
    middle, first, last = (SBox(list(bytes.fromhex(table))) for table in PARTS)

    @permutation(width=64, rounds=pipo_128.rounds, byte_order="big")
    def parts(x: Bits, rounds: int) -> Bits:
        for _ in range(rounds):
            x = cat(middle.each(x[:24]), last.each(first.each(x[24:])))
        return x

    system = structural.equations(parts, budget)["data_path"]
    return [*(sbox.quadratic_relations() for sbox in (middle, first, last)), *system.values()]


def _distances(rounds: list[int], samples: int, budget: Budget) -> list[float]:
    """Every second column is fixed, and the bits that stay in those are observed."""
    fixed = int.from_bytes(b"\x55" * 8, "big")
    observed = sum(0x55 << 8 * row for row, offset in enumerate(OFFSETS) if offset % 2 == 0)
    runs = (saturation.find(pipo_128, budget, r, (fixed, observed), samples, 10) for r in rounds)
    return [
        math.log2(row["distance"]) for run in runs for row in run["rounds"] if row["distance"] > 0
    ]


def _table_5(design: Cipher, column: int) -> Iterator[Claim]:
    @cache
    def rows(budget: Budget) -> Data:
        with budget.part(60):
            found = margin.gather(design, budget)
            return {row["attack"]: row for row in margin.summary(design, budget, found)["attacks"]}

    def reach(attack: str, budget: Budget) -> list[int | None]:
        row = rows(budget)[attack]
        return [row["distinguisher"], row["key_recovery"] and row["key_recovery"]["rounds"]]

    for attack, printed in TABLE_5.items():
        item = f"Table 5, {design.name}: {attack} distinguisher and key recovery, at least"
        yield Claim(
            item, [printed[0], printed[column]], partial(reach, attack), slow=True, better="higher"
        )


def _meeting(design: Cipher, budget: Budget) -> int | None:
    """Partial matching, and an initial structure as long as full diffusion."""
    parts = structural.key_diffusion(design, budget)["matching"], full_diffusion(design)(budget)
    return None if None in parts else sum(parts)


def claims() -> Iterator[Claim]:
    for design, column, rounds in ((pipo_128, 1, 6), (pipo_256, 2, 10)):
        yield from _table_5(design, column)
        item = f"Table 5, {design.name}: meet in the middle, within the bound from key diffusion"
        yield Claim(item, rounds, partial(_meeting, design), better="higher")
    item = "Appendix D.1: the 9-round attack's weight, key bits, log2 data and log2 time"
    yield Claim(item, [54.4087, 116, 57.4087, 124.9017], _attack, decimals=4)
    yield Claim(
        "Appendix D.3: 4-round impossible differentials",
        52856,
        partial(_impossible, 4),
        slow=True,
        erratum=Erratum(526400, "an exhaustive search without a solver counts as many"),
    )
    yield Claim(
        "Appendix D.3: 5-round impossible differentials", 0, partial(_impossible, 5), slow=True
    )
    yield Claim(
        "Appendix D.4: -log2 of p and q over 3 rounds, and over 4",
        [12.11, 13.86, 22.94, 22.23],
        _hats,
        decimals=2,
        erratum=Erratum([12.5, 13.86, 22.94, 22.23], "no best trail's input reaches 12.11"),
    )
    for rounds, side, end, printed, correct in TABLE_16:
        item = f"Table 16: {rounds}-round trails with a fixed {side}"
        yield Claim(
            item, printed, partial(_counts, rounds, side, end), erratum=Erratum(correct, TWICE)
        )
    item = "Appendix D.5: equations of S3, S5^1 and S5^2; equations and variables in all"
    yield Claim(item, [14, 25, 25, 6656, 2704], _equations)
    yield Claim(
        "Table 17: degrees, at most",
        [5, 25, 57, 62, 63],
        lambda budget: degree.find(pipo_128, budget)["forward"],
        better="lower",
    )
    yield Claim(
        "Appendix D.6: rounds of an integral distinguisher, at most",
        4,
        lambda budget: integral.find(pipo_128, budget, 6, ~(1 << 56) % (1 << 64))["rounds"],
        slow=True,
        erratum=Erratum(6, "with bit 56 constant, some bits are balanced after 6 rounds"),
    )
    # The means of the five printed simulations, which differ by up to 0.3 among themselves
    item = "Table 18: log2 squared distance after"
    yield Claim(
        f"{item} 2 and 3 rounds", [-12.5, -20.9], partial(_distances, [2, 3], 1 << 22), decimals=0
    )
    yield Claim(
        f"{item} 4 rounds", [-30.7], partial(_distances, [4], 1 << 29), decimals=0, slow=True
    )
