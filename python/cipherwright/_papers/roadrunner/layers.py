"""The choice of L: section 2.3 and Table 1."""

from __future__ import annotations

from collections.abc import Iterator

from cipherwright._design.tasks import within
from cipherwright._design.xor_rotate import xor_rotate
from cipherwright._papers.claim import Claim
from cipherwright._work import Budget

TABLE_1 = "012 13 10, 014 11 8, 015 11 8, 045 11 8, 145 11 8"


def _best(budget: Budget) -> str:
    """The first two ranks, however many sums share them."""
    results = within(budget, xor_rotate, instructions=14, count=56)["results"]
    return ", ".join(
        f"{''.join(map(str, r['rotations']))} {r['instructions']} {r['active']}"
        for r in results
        if r["rank"] <= 2
    )


def claims() -> Iterator[Claim]:
    yield Claim("Table 1: rotations, instructions and active S-boxes, by search", TABLE_1, _best)
