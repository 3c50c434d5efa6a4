"""Swift: an ARX cipher made up for this example.

    cipherwright evaluate examples/swift.py

The state is four 16-bit words. A round adds two of them to their neighbours, rotates and XORs the
sums back, and crosses the two pairs. The key schedule is a linear shift register of eight words.
"""

import cipherwright as cw
from cipherwright import Bits

WORD = cw.Layout(16, first="lsb")


@cw.step
def mix(x: Bits, y: Bits, offset: int) -> tuple[Bits, Bits]:
    x += y
    return x, y.rotl(offset) ^ x


@cw.round_function
def swift_round(x: Bits, k0: Bits, k1: Bits) -> Bits:
    a, b, c, d = WORD.split(x)
    a, b = mix(a ^ k0, b, 5)
    c, d = mix(c ^ k1, d, 11)
    return WORD.join([c, b, a.rotl(8), d])


@cw.step
def update_key(k: list[Bits], counter: int) -> list[Bits]:
    return [*k[2:], k[0] ^ k[7].rotr(3) ^ counter, k[1] ^ k[4].rotl(1)]


@cw.block_cipher(block=64, key=128, rounds=26, byte_order="little")
def swift(x: Bits, key: Bits, rounds: int) -> Bits:
    k = WORD.split(key)
    for i in range(1, rounds + 1):
        x = swift_round(x, k[0], k[1])
        k = update_key(k, i)
    return x ^ WORD.join(k[:4])
