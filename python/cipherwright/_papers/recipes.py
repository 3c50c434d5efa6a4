"""The computations that several papers call for."""

from __future__ import annotations

from cipherwright._cipher import Cipher
from cipherwright._diffusion import diffusion
from cipherwright._load import cipher
from cipherwright._papers.claim import Claim, Compute
from cipherwright._trails.query import Query
from cipherwright._trails.search import bounds
from cipherwright._work import Budget


def vector(item: str, name: str, key: str, plaintext: str, ciphertext: str) -> Claim:
    """A test vector, which the tuned code and the description must both give and both undo."""

    def compute(_: Budget) -> str:
        tuned, k, block = cipher(name), bytes.fromhex(key), bytes.fromhex(plaintext)
        outputs = set()
        for design in (tuned, tuned.with_rounds(tuned.rounds)):
            output = design.encrypt(k, block)
            outputs.add(output.hex() + " (not undone)" * (design.decrypt(k, output) != block))
        return " or ".join(sorted(outputs))

    return Claim(f"{item}, {name}", ciphertext, compute)


def optima(design: Cipher, kind: str, first: int, last: int, metric: str = "weight") -> Compute:
    """The proved best trails for `first` to `last` rounds."""

    def compute(budget: Budget) -> list[float | None]:
        rows = bounds(Query(design, kind, last, metric), budget)[first - 1 :]
        return [row["best"] if row["status"] == "optimal" else None for row in rows]

    return compute


def lower_bounds(query: Query, first: int = 1) -> Compute:
    """The proved lower bounds from `first` rounds on."""
    return lambda budget: [row["lower_bound"] for row in bounds(query, budget)[first - 1 :]]


def full_diffusion(design: Cipher) -> Compute:
    """The proved number of rounds to full diffusion."""

    def compute(budget: Budget) -> int | None:
        found = diffusion(design, budget)
        return found["best"] if found["status"] == "optimal" else None

    return compute
