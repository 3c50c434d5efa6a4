"""Trail search, against a search of the whole state space and against published optima."""

import json
import math
import random

import cipherwright as cw
import numpy as np
import pytest
from conftest import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st


def optima(design, kind, rounds, metric="weight", threads=2, engine="auto"):
    options = {"metric": metric, "engine": engine, "threads": threads, "time_limit": math.inf}
    rows = cw.trail(design, kind=kind, rounds=rounds, **options)["rounds"]
    assert [row["status"] for row in rows] == ["optimal"] * rounds
    return [row["best"] for row in rows]


def weights(table, kind, metric):
    size = len(table)
    result = np.full((size, size), np.inf)
    for a, b in np.ndindex(size, size):
        if kind == "differential":
            p = sum(table[x] ^ table[x ^ a] == b for x in range(size)) / size
        else:
            p = (sum((-1) ** (a & x ^ b & table[x]).bit_count() for x in range(size)) / size) ** 2
        if p:
            result[a, b] = -math.log2(p) if metric == "weight" else a != 0
    return result


def exhaustive(layers, kind, metric):
    """The best weight into every state, round by round."""
    n = len(layers[0][1])
    states = np.arange(1 << n)[:, None] >> np.arange(n) & 1
    best, found = np.where(states.any(axis=1), 0.0, np.inf), []
    for tables, matrix in layers:
        below = 1
        for table in tables:
            step = weights(table, kind, metric)[None, :, :, None]
            best = (best.reshape(-1, len(table), 1, below) + step).min(axis=1).ravel()
            below *= len(table)
        found.append(best.min())
        if kind == "differential":
            best = best[np.argsort(states @ matrix.T % 2 @ (1 << np.arange(n)))]
        else:
            best = best[states @ matrix % 2 @ (1 << np.arange(n))]
    return found


def random_matrix(rng, cell, cells):
    n, shape = (
        cell * cells,
        rng.choice(["wires", "rotations", "sparse", "dense", "words", "circulant"]),
    )
    eye = np.eye(n, dtype=int)
    if shape in ("rotations", "circulant"):
        turns = [rng.randrange(cells) for _ in range(cell)]
        matrix = eye[[(i + cell * turns[i % cell]) % n for i in range(n)]]
        for _ in range(2 * (shape == "circulant")):
            (a, b), turn = rng.sample(range(cell), 2), rng.randrange(cells)
            matrix[a::cell] ^= np.roll(matrix[b::cell], turn, axis=0)
        return matrix
    size = cells if shape == "words" else n
    matrix = np.eye(size, dtype=int)[rng.sample(range(size), size)]
    for _ in range({"wires": 0, "sparse": 4, "dense": n * n, "words": 2 * cells}[shape]):
        a, b = rng.sample(range(size), 2)
        matrix[a] ^= matrix[b]
    return np.kron(matrix, np.eye(n // size, dtype=int))


def described(layers):
    @cw.round_function
    def one_round(x, tables, matrix):
        cells = cw.Layout(len(x) // len(tables), first="lsb")
        boxes = zip(tables, cells.split(x), strict=True)
        return cw.Linear(matrix)(cells.join(cw.SBox(table)(cell) for table, cell in boxes))

    @cw.permutation(width=len(layers[0][1]), rounds=len(layers), byte_order="big")
    def design(x, rounds):
        for layer in layers:
            x = one_round(x, *layer)
        return x

    return design


def random_layers(rng, cell, cells, rounds):
    def table():
        while cw.SBox(values := rng.sample(range(1 << cell), 1 << cell)).max_degree() < 2:
            pass
        return values

    def layer():
        tables = [table() for _ in range(cells)] if rng.random() < 0.2 else [table()] * cells
        return tables, random_matrix(rng, cell, cells)

    period = [layer() for _ in range(rng.choice([1, 1, 1, 2, rounds]))]
    return [period[i % len(period)] for i in range(rounds)]


@settings(max_examples=150)
@given(
    st.integers(0, 1 << 32),
    st.sampled_from([(3, 2), (3, 4), (3, 5), (4, 2), (4, 3), (4, 4), (5, 2), (5, 3)]),
    st.sampled_from(["differential", "linear"]),
    st.sampled_from(["weight", "weight", "active"]),
    st.sampled_from([1, 2]),
)
def test_random_designs_against_the_whole_state_space(seed, shape, kind, metric, threads):
    layers = random_layers(random.Random(seed), *shape, rounds=6)
    found = optima(described(layers), kind, 6, metric, threads, "branch")
    assert found == pytest.approx(exhaustive(layers, kind, metric), abs=1e-9)


@settings(max_examples=40)
@given(
    st.integers(0, 1 << 32),
    st.sampled_from([(3, 2), (3, 4), (4, 3), (3, 5)]),
    st.sampled_from(["differential", "linear"]),
    st.sampled_from(["weight", "active"]),
)
def test_the_other_engines_against_the_whole_state_space(seed, shape, kind, metric):
    layers = random_layers(random.Random(seed), *shape, rounds=4)
    design, truth = described(layers), exhaustive(layers, kind, metric)
    for engine in ("sat", "auto"):
        assert optima(design, kind, 4, metric, engine=engine) == pytest.approx(truth, abs=1e-9)
    rows = cw.trail(design, kind=kind, metric=metric, engine="patterns")["rounds"]
    for row, optimum in zip(rows, truth, strict=True):
        assert (
            row["lower_bound"] - 1e-9
            <= optimum
            <= (math.inf if row["best"] is None else row["best"] + 1e-9)
        )


def pattern_bounds(matrix, cell, rounds, kind):
    """The fewest active cells in a path, from the transitions that all states make."""
    n = len(matrix)
    states = np.arange(1, 1 << n)[:, None] >> np.arange(n) & 1
    before, after = (
        (states, states @ matrix.T % 2) if kind == "differential" else (states @ matrix % 2, states)
    )
    a, b = (
        side.reshape(len(side), -1, cell).any(axis=2) @ (1 << np.arange(n // cell))
        for side in (before, after)
    )
    counts = np.array([pattern.bit_count() or np.inf for pattern in range(1 << n // cell)])
    best, found = counts, [1]
    for _ in range(rounds - 1):
        reached = np.full(len(counts), np.inf)
        np.minimum.at(reached, b, best[a])
        best = reached + counts
        found.append(best.min())
    return found


@settings(max_examples=25)
@given(st.integers(0, 1 << 32), st.sampled_from(["differential", "linear"]))
def test_pattern_engines_against_the_transitions_of_all_states(seed, kind):
    matrix = random_matrix(random.Random(seed), 3, 5)
    expected = pattern_bounds(matrix, 3, 5, kind)
    # Four copies side by side have the same bounds, and too many cells for a table.
    for copies in (1, 4):
        design = cw.spn("01367452", rounds=5, matrix=np.kron(np.eye(copies, dtype=int), matrix))
        rows = cw.trail(design, kind=kind, metric="active", engine="patterns")["rounds"]
        assert [row["lower_bound"] for row in rows] == expected


def gift_64(rounds):
    scatter = [4 * (i // 16) + 16 * ((3 * (i % 16 // 4) + i % 4) % 4) + i % 4 for i in range(64)]
    return cw.spn("1a4c6f392db7508e", rounds=rounds, scatter=scatter)


# Kim, Hong, Sung and Hong, ToSC 2022(2), from 2 rounds on; PIPO from its paper's Tables 12 and 15.
@pytest.mark.parametrize(
    ("design", "kind", "published"),
    [
        (
            cw.cipher("present"),
            "differential",
            [4, 8, 12, 20, 24, 28, 32, 36, 41, 46, 52, 56, 62, 66],
        ),
        (cw.cipher("present"), "linear", [4 * r for r in range(1, 26)]),
        (
            gift_64(13),
            "differential",
            [3.415, 7, 11.415, 17, 22.415, 28.415, 38, 42, 48, 52, 58, 62],
        ),
        (gift_64(10), "linear", [4, 6, 10, 14, 20, 26, 32, 40, 50]),
        (cw.cipher("pipo-128"), "differential", [8, 16, 26.83, 40.415]),
        (cw.cipher("pipo-128"), "linear", [8, 16, 24, 38]),
    ],
)
def test_published_optima(design, kind, published):
    assert optima(design, kind, len(published) + 1)[1:] == pytest.approx(published, abs=0.002)


def test_the_way_of_writing_changes_nothing():
    sbox = cw.SBox("c56b90ad3ef84712")

    def with_layer(layer):
        @cw.block_cipher(block=32, key=32, rounds=4, byte_order="big")
        def design(x, key, rounds):
            for _ in range(rounds):
                key = sbox.each(key)
                x = layer(sbox.each(x ^ key))
            return x

        return design

    def xors(x):
        return x ^ x.rotl(3) ^ x.rotl(9)

    def in_c_style(x):
        return ~(x ^ key_free(x) ^ (x << 3 | x >> 29) ^ (x << 9 | x >> 23) ^ key_free(x))

    def key_free(x):
        return cw.SBox([1, 0, 3, 2]).each(x.rotl(5) & 0xFF00FF00)

    forms = [xors, cw.Linear.trace(32, xors), cw.step(in_c_style)]
    first, *others = [optima(with_layer(form), "differential", 3) for form in forms]
    assert others == [first, first]


def test_a_search_cut_short_still_brackets_the_optimum():
    truth = [4, 8, 16, 24, 38, 52, 66]
    for limit in (1e-9, 0.01, 0.2):
        rows = cw.trail("pipo-128", kind="linear", rounds=7, time_limit=limit)["rounds"]
        assert limit > 1e-9 or rows[-1]["status"] == "bounded"
        for row, optimum in zip(rows, truth, strict=True):
            assert row["lower_bound"] <= optimum <= (row["best"] or math.inf)


KNOWN = [json.loads(line) for line in (ROOT / "tests/data/bounds.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(
    "known", KNOWN, ids=lambda k: "-".join([k["cipher"], *k["query"].values()])
)
def test_known_bounds_lie_in_the_ranges_found(known):
    values = {int(rounds): value for rounds, value in known["by_round"].items()}
    rows = cw.trail(known["cipher"], rounds=max(values), time_limit=0.7, **known["query"])["rounds"]
    for rounds, value in values.items():
        row = rows[rounds - 1]
        assert (
            row["lower_bound"] - 0.002
            <= value
            <= (math.inf if row["best"] is None else row["best"] + 0.002)
        )


def test_two_engines_agree_on_skinny_where_a_published_table_does_not():
    expected = [2, 4, 10, 16, 26]
    assert optima("skinny-64-64", "linear", 5, engine="sat") == expected
    assert optima("skinny-64-64", "linear", 7) == [*expected, 38, 50]
