"""Threshold code for Cortex-M (sections 4 and 6.1)."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from cipherwright._cost.published import SHIFT_INVARIANT_5
from cipherwright._leakage.campaign import leakage
from cipherwright._papers.claim import Claim
from cipherwright._papers.compiled import compiled, figures
from cipherwright._work import Budget

OURS = {"S4, threshold": "ti-s4", "S8, threshold": "ti-s8"}
_KEYS = "cycles", "sboxes", "random_bytes"
_TIMINGS = "ours is generated, with cycles by Arm's timings and no wait states"


def _table_5(name: str, target: str, budget: Budget) -> list[float] | None:
    return figures(compiled(name, target, budget, threshold=True), *_KEYS)


def _leaking(name: str, traces: int, budget: Budget) -> list[str]:
    found = leakage(
        name, "cortex-m0", threshold=True, traces=traces, order=2, threads=budget.threads
    )
    if found.to_dict()["interrupted"]:
        raise KeyboardInterrupt
    return ["leak" if t > found.t_threshold else "no leak" for t in found.max_t.values()]


def claims() -> Iterator[Claim]:
    for target, table in SHIFT_INVARIANT_5.items():
        for row in table:
            if name := OURS.get(row["name"]):
                yield Claim(
                    f"Table 5, {name} on {target}: cycles, S-boxes, randomness",
                    [row[key] for key in _KEYS],
                    partial(_table_5, name, target),
                    slow=(name, target) != ("ti-s4", "cortex-m3"),
                    comparable=_TIMINGS,
                )
    for figure, name, traces in ((3, "ti-s4", 50_000), (3, "ti-s4", 10**6), (5, "ti-s8", 10**6)):
        yield Claim(
            f"Figure {figure}, {name}: orders 1 and 2, in {traces:,} simulated traces",
            ["no leak", "leak"],
            partial(_leaking, name, traces),
            slow=traces == 10**6,
        )
