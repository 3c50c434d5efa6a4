"""Integrals and degrees."""

import cipherwright as cw
import numpy as np
import pytest
from toys import Toy, encrypt_all, others, parity, span


def anf(values):
    values = np.array(values)
    for bit in range(len(values).bit_length() - 1):
        pairs = values.reshape(-1, 2, 1 << bit, *values.shape[1:])
        pairs[:, 1] ^= pairs[:, 0]
    return values


def trails(table):
    """Entry [u, v]: whether the product of the output bits v has a monomial that x^u divides."""
    every = np.arange(len(table))
    monomials = anf(table[:, None] & every == every)
    return ((every[:, None] & every == every[:, None]) * 1.0 @ monomials > 0) * 1.0


def masks(found, side):
    bits = int(found[f"{side}_bits"], 16)
    singles = [1 << i for i in range(bits.bit_length()) if bits >> i & 1]
    return singles + [int(mask, 16) for mask in found[f"{side}_masks"]]


def holds(design, found, rounds, rng):
    x = np.arange(1 << design.block_bits)
    cosets = sum(parity(x & mask) << i for i, mask in enumerate(masks(found, "constant")))
    for _ in range(4):
        sums = np.zeros(len(x), int)
        np.bitwise_xor.at(sums, cosets, encrypt_all(design.window(1, rounds), rng))
        if any(parity(np.unique(sums) & mask).any() for mask in masks(found, "balanced")):
            return False
    return (found["experiment"]["keys"], found["experiment"]["failures"]) == (32, 0)


@pytest.mark.parametrize("layer", ["bits", "sparse", "dense"])
@pytest.mark.parametrize(
    ("seed", "bits", "cells"), [(0, 3, 3), (1, 3, 3), (2, 4, 2), (3, 4, 2), (4, 3, 3)]
)
def test_against_all_division_trails(seed, bits, cells, layer):
    toy, rng = Toy(seed, bits, cells, layer), np.random.default_rng(seed)
    through, across, singles = trails(toy.substituted), trails(toy.linear), np.array(toy.singles())
    monomials = anf(parity(toy.substituted[:, None] & singles))
    divides = toy.states[:, None] & toy.states == toy.states[:, None]
    reaches = divides * 1.0 @ monomials

    def balanced(vectors):
        """The masks on the S-boxes' outputs that no vector at their inputs reaches."""
        return singles[vectors @ reaches == 0]

    for active in map(
        int, rng.choice([x for x in toy.states[:-1] if int(x).bit_count() > toy.width - 4], 3)
    ):
        vectors = np.eye(len(toy.states))[active]
        for rounds in range(1, 6):
            expected, found = (
                balanced(vectors),
                cw.integral(toy.design, rounds=rounds, active=active),
            )
            assert (found["status"], found["none_at"]) == (
                "optimal",
                None if len(expected) else rounds,
            )
            if found := found["distinguisher"]:
                assert span(toy.transposed[masks(found, "balanced")].tolist()) == span(
                    expected.tolist()
                )
                assert holds(toy.design, found, rounds, rng)
            vectors = vectors @ through @ across > 0

    # Every half of the code book that a parity of one S-box's inputs defines, by its parity set
    products = toy.substituted[:, None] & toy.states == toy.states
    halves = parity(singles[:, None] & toy.states)
    vectors, longest = (halves * 1.0 @ products % 2) @ divides > 0, 1
    while longest < 8:
        vectors = vectors @ across > 0
        if not any(len(balanced(row)) for row in vectors):
            break
        vectors, longest = vectors @ through > 0, longest + 1
    found = cw.integral(toy.design)
    assert (found["status"], found["rounds"]) == ("optimal", longest)
    assert holds(toy.design, found["distinguisher"], longest, rng)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("which", range(3))
def test_other_designs_against_the_code_book(seed, which):
    design = others(seed)[which]
    found = cw.integral(design)
    assert found["rounds"] >= 2
    assert holds(design, found["distinguisher"], found["rounds"], np.random.default_rng(seed))


# PRESENT: Xiang et al., ePrint 2016/857. GIFT: an independent SAT model. SIMON: the tests of OCP.
@pytest.mark.parametrize(
    ("name", "rounds", "active", "expected"),
    [
        ("present-80", 9, "fffffffffffffff0", 1),
        pytest.param("gift-64", 9, "fffffffffffffff7", 30, marks=pytest.mark.full),
        ("simon-32-64", 13, "7fffffff", 16),
        # Sun, Wang and Wang, Asiacrypt 2017
        ("speck-32-64", 6, "ffffffdf", 1),
    ],
)
def test_known_distinguishers(run, name, rounds, active, expected):
    found = run("integral", name, "--rounds", rounds, "--active", active, "--json").json
    assert found["status"] == "optimal"
    assert int(found["distinguisher"]["balanced_bits"], 16).bit_count() == expected


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "rounds"), [("present-80", 9), ("midori-64", 7), ("craft", 13), ("ulbc-128", 8)]
)
def test_known_lengths(name, rounds):
    found = cw.integral(name)
    assert (found["rounds"], found["none_at"]) == (rounds, rounds + 1)


def test_the_square_property_of_the_aes():
    found = cw.integral("aes-128", rounds=3, active=0xFF)["distinguisher"]
    assert (found["balanced"], found["experiment"]["failures"]) == (128, 0)


def true_degree(design, rng):
    used = np.bitwise_or.reduce([anf(encrypt_all(design, rng)) for _ in range(4)])
    return max(int(u).bit_count() for u in np.flatnonzero(used))


@pytest.mark.parametrize("seed", range(4))
def test_degrees_bound_the_true_ones(seed):
    rng = np.random.default_rng(seed)
    for design in (Toy(seed, 3, 4, "dense").design, Toy(seed, 4, 3, "bits").design, *others(seed)):
        bounds = cw.degree(design)["forward"]
        true = [true_degree(design.window(1, r), rng) for r in range(1, len(bounds) + 1)]
        assert all(a <= b for a, b in zip(true, bounds, strict=True))
    # The fourth bound is below the product of the degrees.
    design = Toy(seed, 3, 4, "dense").design
    assert cw.degree(design)["forward"][:4] == [2, 4, 8, 10]
    assert [true_degree(design.window(1, r), rng) for r in (1, 2)] == [2, 4]


def test_degrees_of_the_aes_and_of_a_keccak_like_round():
    # Boura, Canteaut and De Cannière's formula: n - (n - d) / 7 and n - (n - d) / 4
    # Two rounds of the AES stay below 7 * 7, since each of their S-boxes sees only 32 bits.
    assert cw.degree("aes-128")["forward"][:4] == [7, 32, 116, 126]
    assert cw.degree("icepole-p")["inverse"][4:7] == [1024, 1216, 1264]
