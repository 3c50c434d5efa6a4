"""Ciphers of PIPO's shape, with fresh S-boxes and the best rotations found for each.

    cipherwright explore examples/pipo_variants.py --target avr --shares 2 --against pipo-128

Raise SBOXES and SAMPLE for a wider search.
"""

from collections.abc import Iterator
from typing import Any

import cipherwright as cw
from cipherwright import Bits

SBOXES, SAMPLE, ROTATIONS = 4, 100, 2
ROW = cw.Layout(8, first="lsb")


def candidates() -> Iterator[dict[str, Any]]:
    for number, box in enumerate(cw.search.branch(structure="bridge", count=SBOXES)["results"]):
        for found in cw.search.rotations(sbox=box["table"], sample=SAMPLE, count=ROTATIONS)[
            "results"
        ]:
            # Equivalent offsets have the same trails, but not the same cost.
            for offsets in (found["offsets"], *found["equivalent"]):
                circuit = [box["gates"], box["outputs"]]
                yield {"sbox": number, "offsets": offsets, "circuit": circuit}


def design(sbox: int, offsets: list[int], circuit: list[Any]) -> cw.Cipher:
    box = cw.SBox.from_circuit(8, *circuit, name=f"S{sbox}")

    @cw.round_function
    def one_round(x: Bits, k: Bits, i: int) -> Bits:
        rows = box.columns(ROW.split(x), first="lsb")
        return ROW.join(row.rotl(n) for row, n in zip(rows, offsets, strict=True)) ^ k ^ i

    # The rounds given here are the most that `explore` tries.
    @cw.block_cipher(block=64, key=128, rounds=13, byte_order="big")
    def variant(x: Bits, key: Bits, rounds: int) -> Bits:
        k = key[:64], key[64:]
        x ^= k[0]
        for i in range(1, rounds + 1):
            x = one_round(x, k[i % 2], i)
        return x

    return variant
