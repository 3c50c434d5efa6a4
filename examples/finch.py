"""Finch: an SPN made up for this example, with a 5-bit S-box and a 65-bit block.

    cipherwright evaluate examples/finch.py

A round adds the key, applies the S-box to each of 13 cells, and permutes the bits. A block takes
9 bytes and the 100-bit key 13, with the spare top bits zero.
"""

import cipherwright as cw
from cipherwright import Bits

BLOCK = 65

# x^3 + 6 in GF(2^5), modulo x^5 + x^2 + 1: almost bent, and without fixed points.
# fmt: off
S = cw.SBox([
    6, 7, 14, 9, 12, 25, 17, 2, 28, 31, 5, 0, 15, 24, 3, 18,
    8, 20, 16, 10, 30, 22, 19, 29, 4, 26, 13, 21, 11, 1, 23, 27,
], name="S")
# fmt: on


@cw.step
def sub_cells(x: Bits) -> Bits:
    return S.each(x)


@cw.step
def permute_bits(x: Bits) -> Bits:
    return x.scatter([(17 * i + 3) % BLOCK for i in range(BLOCK)])


@cw.round_function
def finch_round(x: Bits, round_key: Bits) -> Bits:
    return permute_bits(sub_cells(x ^ round_key))


@cw.step
def update_key(key: Bits, counter: int) -> Bits:
    key = key.rotl(43)
    return cw.cat(S.each(key[:10]), key[10:]) ^ (counter << 20)


@cw.block_cipher(block=BLOCK, key=100, rounds=25, byte_order="big")
def finch(x: Bits, key: Bits, rounds: int) -> Bits:
    for i in range(1, rounds + 1):
        x = finch_round(x, key[:BLOCK])
        key = update_key(key, i)
    return x ^ key[:BLOCK]
