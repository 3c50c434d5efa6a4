"""The other attacks: sections 4.3 and 4.5, and Table 19."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial

from cipherwright._attacks import boomerang, impossible, integral, margin, structural
from cipherwright._catalog.ulbc import ulbc_128, ulbc_256, ulbc_384t
from cipherwright._diffusion import diffusion
from cipherwright._papers.claim import Claim, Erratum, Unfinished
from cipherwright._report.job import Data
from cipherwright._report.sections import trails
from cipherwright._work import Budget

VARIANTS = (ulbc_128, ulbc_256, ulbc_384t)
# The distinguisher's rounds, and the most attacked rounds of each variant
TABLE_19 = {
    "differential": [8, 16, 18, 20],
    "linear": [8, 16, 18, 20],
    "differential_linear": [8, 16, 18, 20],
    "boomerang": [8, 16, 18, 20],
    "impossible": [8, 16, 18, 20],
    "zero_correlation": [8, 16, 18, 20],
    "meet_in_the_middle": [7, 15, 17, 19],
    "integral": [10, 14, 16, 17],
}
BY_RULE = "the longest distinguisher, then ceilings by the rule of section 4.1.2"
SUMMING_SECONDS = 10
NO_INTEGRAL = (
    "a division trail leads from the printed set to each of the bits; docs/papers.md replays one"
)


def _on_cells(kind: str, budget: Budget) -> int:
    """Nothing longer is tried, which would take the solver."""
    return int(impossible.find(ulbc_128.with_rounds(8), budget, kind)["rounds"])


def _balanced(budget: Budget) -> int | None:
    found = integral.find(ulbc_128, budget, 10, (1 << 127) - 1)
    return 0 if found["none_at"] else found["distinguisher"] and found["distinguisher"]["balanced"]


def _tables(budget: Budget) -> list[Data]:
    # The variants differ in their keys only, so they share the distinguishers.
    found = {
        "diffusion": diffusion(ulbc_128, budget),
        "trails": trails.find(ulbc_128, budget),
        "impossible": {kind: impossible.find(ulbc_128, budget, kind) for kind in impossible.NOUNS},
        "integral": integral.find(ulbc_128, budget),
    }
    # The paper bounds these by single trails. Sums of trails have rows of their own.
    for attack in ("boomerang", "differential_linear"):
        found[attack] = {"status": "estimated", "best": None, "rounds": []}
    summaries = (
        margin.summary(design, budget, found | {"structural": structural.find(design, budget)})
        for design in VARIANTS
    )
    return [{row["attack"]: row for row in each["attacks"]} for each in summaries]


def _summed(kind: str, budget: Budget) -> int | None:
    with budget.part(SUMMING_SECONDS):
        best: int | None = boomerang.find(ulbc_128, budget, kind)["best"]
    if best is None:
        raise Unfinished(f"none in {SUMMING_SECONDS} s")
    return best


def _key_diffusion(budget: Budget) -> list[int | None]:
    # Without the last round, which has no linear layer
    found = structural.key_diffusion(ulbc_128.window(1, ulbc_128.rounds - 1), budget)
    sides = found["forward"], found["backward"]
    return [side["best"] if side["best"] == side["lower_bound"] else None for side in sides]


def claims() -> Iterator[Claim]:
    for kind, noun in impossible.NOUNS.items():
        yield Claim(f"Section 4.3 and Table 18: rounds of the {noun}", 8, partial(_on_cells, kind))
    item = "Section 4.4: rounds to full key diffusion, forward and backward"
    yield Claim(item, [4, 4], _key_diffusion)
    item = "Section 4.5: balanced bits of the 10-round integral"
    yield Claim(item, 4, _balanced, erratum=Erratum(0, NO_INTEGRAL))
    for item, kind in (
        ("4.1.3: differential-linear", "linear"),
        ("4.2: boomerang", "differential"),
    ):
        how = "an estimate from summed trails, where the paper counts single ones"
        yield Claim(f"Section {item} rounds", 8, partial(_summed, kind), slow=True, comparable=how)
    tables = cache(_tables)

    def row(attack: str, budget: Budget) -> list[int | None]:
        rows = [table.get(attack, {}) for table in tables(budget)]
        return [rows[0].get("at_most"), *(each.get("rule_of_thumb") for each in rows)]

    for attack, printed in TABLE_19.items():
        shorter = "the division property gives 8 rounds, and none over 9 for any constant bit"
        erratum = Erratum([8, 12, 14, 16], shorter) if attack == "integral" else None
        item = f"Table 19: {attack.replace('_', ' ')}"
        yield Claim(item, printed, partial(row, attack), slow=True, erratum=erratum, note=BY_RULE)
