"""Heron: a Feistel cipher made up for this example, with S-boxes given as tables.

    cipherwright evaluate examples/heron.py

The block is two 32-bit halves. F adds the round key, applies two 4-bit S-boxes to alternate
nibbles, and XORs three rotations of the word.
"""

import cipherwright as cw
from cipherwright import Bits

HALF = cw.Layout(32, first="msb")
NIBBLE = cw.Layout(4, first="msb")
# The first two S-boxes of LBlock.
S0 = cw.SBox("e9f0d4ab128376c5", name="S0")
S1 = cw.SBox("4be9fd0a7c562813", name="S1")


@cw.step
def substitute(x: Bits) -> Bits:
    return NIBBLE.join((S1 if i % 2 else S0)(cell) for i, cell in enumerate(NIBBLE.split(x)))


@cw.step
def diffuse(x: Bits) -> Bits:
    return x ^ x.rotl(7) ^ x.rotl(18)


@cw.round_function
def heron_round(left: Bits, right: Bits, round_key: Bits) -> tuple[Bits, Bits]:
    return right ^ diffuse(substitute(left ^ round_key)), left


@cw.step
def update_key(key: Bits, counter: int) -> Bits:
    key = key.rotl(37)
    return cw.cat(S0(key[:4]), S1(key[4:8]), key[8:]) ^ (counter << 16)


@cw.block_cipher(block=64, key=96, rounds=24, byte_order="big")
def heron(x: Bits, key: Bits, rounds: int) -> Bits:
    left, right = HALF.split(x)
    for i in range(1, rounds + 1):
        left, right = heron_round(left, right, key[:32])
        key = update_key(key, i)
    return HALF.join([right, left])  # the last swap is undone
