"""The choice of the R-layer: section 4.4 and Table 4."""

from __future__ import annotations

from collections.abc import Iterator

from cipherwright._catalog.pipo import OFFSETS, S8
from cipherwright._design.ranking import KINDS
from cipherwright._design.rotations import rotating, rotations
from cipherwright._design.tasks import within
from cipherwright._papers.claim import Claim, optima
from cipherwright._work import Budget

# The rows after PIPO's own: differential and linear weights over 2 to 7 rounds
TABLE_4 = {
    (0, 1, 2, 3, 4, 5, 6, 7): ([8, 16, 26.8, 38.4, 44.8, 52.8], [8, 16, 24, 36.8, 48.8, 60]),
    (0, 2, 1, 5, 3, 4, 6, 7): ([8, 16, 26.8, 38, 50.4, 59], [8, 16, 24, 38, 48.8, 58]),
}


def _choices(budget: Budget) -> int:
    return int(within(budget, rotations, sbox=S8, rounds=2, sample=1)["counts"]["diffusing"])


def _rank(budget: Budget) -> int | None:
    results = within(budget, rotations, sbox=S8, count=3)["results"]
    own = (r["rank"] for r in results if list(OFFSETS) in (r["offsets"], *r["equivalent"]))
    return next(own, None)


def claims() -> Iterator[Claim]:
    yield Claim("Section 4.4: rotations with full diffusion in 2 rounds", 5040, _choices)
    yield Claim("Section 4.4: rank of PIPO's rotations among them", 1, _rank, slow=True)
    for offsets, rows in TABLE_4.items():
        for kind, printed in zip(KINDS, rows, strict=True):
            item = f"Table 4, {''.join(map(str, offsets))}: {kind}, 2 to 7 rounds"
            yield Claim(item, printed, optima(rotating(S8, 8, offsets, 7), kind, 2, 7), decimals=1)
