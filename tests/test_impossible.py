"""Impossible differentials and zero correlation."""

import itertools
from functools import cache

import cipherwright as cw
import numpy as np
import pytest
from toys import Toy, encrypt_all, feistel, others, parity


def listed(found):
    return {(int(pair["input"], 16), int(pair["output"], 16)) for pair in found["examples"]}


@pytest.mark.parametrize("kind", ["differential", "linear"])
@pytest.mark.parametrize("layer", ["bits", "sparse", "dense"])
@pytest.mark.parametrize(("seed", "bits", "cells"), [(0, 3, 3), (1, 3, 3), (2, 4, 2), (3, 5, 2)])
def test_against_the_whole_state_space(seed, bits, cells, layer, kind):
    toy = Toy(seed, bits, cells, layer)
    step = toy.layer((toy.sbox.ddt() if kind == "differential" else toy.sbox.lat()) != 0)
    onward = toy.linear if kind == "differential" else np.argsort(toy.transposed)
    singles, counts = toy.singles(), []
    reached = np.eye(1 << toy.width)[singles]
    for rounds in range(1, 9):
        reached = (reached @ step > 0) * 1.0
        expected = {
            (a, int(onward[b]))
            for a, row in zip(singles, reached, strict=True)
            for b in singles
            if not row[b]
        }
        counts.append(len(expected))
        if rounds < 6:
            found = cw.impossible(
                toy.design, kind=kind, rounds=rounds, keep=10_000, threads=1 + seed % 2
            )
            assert (found["status"], found["pairs"]) == ("optimal", len(singles) ** 2)
            assert (found["count"], listed(found)) == (len(expected), expected)
        reached = reached[:, np.argsort(onward)]
    longest = cw.impossible(toy.design, kind=kind)
    assert (longest["status"], longest["rounds"]) == ("optimal", [*counts, 0].index(0))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("which", range(3))
def test_other_designs_never_do_what_is_called_impossible(seed, which):
    design, rng = others(seed)[which], np.random.default_rng(seed)
    x, total = np.arange(1 << design.block_bits), 0
    odd = parity(x)
    for rounds in (1, 2, 3, 4):
        differences, masks = (
            listed(cw.impossible(design, kind=kind, rounds=rounds, keep=10_000))
            for kind in ("differential", "linear")
        )
        total += len(differences) * len(masks)
        for _ in range(3):
            y = encrypt_all(design.window(1, rounds), rng)
            assert not any((y ^ y[x ^ a] == b).any() for a, b in differences)
            assert all(2 * odd[x & a ^ y & b].sum() == len(x) for a, b in masks)
    assert total


@pytest.mark.parametrize("seed", range(4))
def test_a_feistel_network_against_the_whole_state_space(seed):
    sbox = cw.SBox(np.random.default_rng(seed).permutation(16))
    ddt, singles = sbox.ddt(), [*range(1, 16), *range(16, 256, 16)]
    reached = {a: {a} for a in singles}
    for rounds in range(1, 8):
        for a, states in reached.items():
            reached[a] = {
                x >> 4 ^ int(out) | (x & 15) << 4
                for x in states
                for out in np.flatnonzero(ddt[x & 15])
            }
        expected = {(a, b) for a in singles for b in singles if b not in reached[a]}
        assert listed(cw.impossible(feistel(sbox), rounds=rounds, keep=1000)) == expected
        assert expected or rounds > 5


# PRESENT and GIFT: an independent SAT model. SKINNY and CRAFT: Hu, Peyrin and Wang (ePrint
# 2022/1034), who count truncated ones, and find none at all over 8 rounds of GIFT-64.
@pytest.mark.parametrize(
    ("name", "rounds", "key", "expected"),
    [
        ("present-80", 6, "count", 5632),
        ("present-80", 7, "count", 0),
        ("gift-64", 6, "count", 47616),
        ("gift-64", 7, "count", 0),
        ("gift-64", 8, "count", 0),
        ("skinny-64-64", 12, "truncated", 12),
        ("skinny-64-64", 13, "count", 0),
        ("craft", 13, "truncated", 12),
        ("craft", 14, "count", 0),
    ],
)
def test_known_counts(run, name, rounds, key, expected):
    found = run("impossible", name, "--rounds", rounds, "--json").json
    assert (found["status"], found["pairs"]) == ("optimal", 57600)
    assert (found["count"] if key == "count" else len(found[key])) == expected


@pytest.mark.parametrize("kind", ["differential", "linear"])
def test_simon(kind):
    found = cw.impossible("simon-32-64", kind=kind)
    assert (found["rounds"], found["none_at"], found["status"]) == (11, 12, "optimal")
    # The two ends' certain bits clash in some state.
    shown = found["witness"]["contradiction"]
    bits = zip("".join(shown["forward"]), "".join(shown["backward"]), strict=True)
    assert {"0", "1"} in map(set, bits)


def test_the_contradiction_on_cells_is_where_it_is_said_to_be(run):
    shown = cw.impossible(cw.cipher("ulbc-128").with_rounds(8))["witness"]["contradiction"]
    signs = {
        shown[side][shown["round"] - 1][-1 - shown["cell"]] for side in ("forward", "backward")
    }
    assert (shown["level"], signs) == ("cells", {"0", "*"})
    assert "without a transition" in run("impossible", "skinny-64-64").out


def test_a_witness_has_no_trail():
    witness = cw.impossible("present-80", rounds=6)["witness"]
    (row,) = cw.trail(
        "present-80", rounds=6, input=witness["input"], output=witness["output"], engine="sat"
    )["rounds"]
    assert row["status"] == "impossible"


def test_out_of_time_claims_nothing():
    found = cw.impossible("aes-128", rounds=6, time_limit=0.05)
    assert (found["status"], found["count"], found["none_at"]) == ("bounded", 0, None)


@pytest.mark.full
def test_pipo_without_a_solver():
    """The 4-round count that differs from the paper's, from column 0 to column 4."""
    possible, offsets = cw.sbox("pipo").ddt() > 0, (0, 7, 4, 3, 6, 5, 1, 2)

    def moved(column, value, way):
        return [
            sum(value & 1 << row for row in range(8) if (column + way * offsets[row]) % 8 == to)
            for to in range(8)
        ]

    @cache
    def outputs(value, allowed):
        return [out for out in np.flatnonzero(possible[value]).tolist() if out & allowed == out]

    @cache
    def begins(out, rows):
        return {value & rows for value in np.flatnonzero(possible[:, out]).tolist()}

    parts = [[moved(column, value, 1) for value in range(256)] for column in range(8)]

    def joined(second, third, column=0, sums=(0,) * 8, rows=(0,) * 8):
        """Whether round 2 can go from these inputs to round 3's with these outputs."""
        if column == 8:
            return True
        rows = [a | b for a, b in zip(rows, parts[column][255], strict=True)]
        allowed = sum(part for part, out in zip(parts[column][255], third, strict=True) if out)
        for out in outputs(second[column], allowed):
            wider = [a | b for a, b in zip(sums, parts[column][out], strict=True)]
            fits = all(
                value in begins(*key) for value, *key in zip(wider, third, rows, strict=True)
            )
            if fits and joined(second, third, column + 1, wider, rows):
                return True
        return False

    # One pair of columns of the eight, as the others take as long.
    middle = np.zeros((256, 256))
    thirds = [moved(4, value, -1) for value in range(256)]

    @cache
    def allowed(column, b):
        return sum(part for part, out in zip(parts[column][255], thirds[b], strict=True) if out)

    @cache
    def allowed_in(column, a):
        return sum(parts[source][255][column] for source in range(8) if parts[0][a][source])

    for a, b in itertools.product(range(1, 256), repeat=2):
        second, third = parts[0][a], thirds[b]
        # Most pairs fail already because some S-box would have to reach an inactive one.
        middle[a, b] = all(
            outputs(second[column], allowed(column, b))
            and any(value & allowed_in(column, a) == value for value in begins(third[column], 255))
            for column in range(8)
        ) and joined(second, third)
    found = cw.impossible("pipo-128", rounds=4)
    assert found["count"] == 526400
    assert (possible @ middle @ possible == 0)[1:, 1:].sum() == found["witness"]["count"] == 16001
