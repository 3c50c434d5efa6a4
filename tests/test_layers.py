"""The searches for linear layers, against slow and obvious code."""

import itertools
import random

import cipherwright as cw
import pytest
from cipherwright import _native, search
from cipherwright._catalog.ulbc import P_K, P_S
from cipherwright._design.rotations import rotating

AES = [[2, 3, 1, 1], [1, 2, 3, 1], [1, 1, 2, 3], [3, 1, 1, 2]]


def test_rotations_rank_as_a_search_of_every_choice_does():
    box, rounds = cw.sbox("present"), 4
    options = {"columns": 5, "rounds": rounds, "diffusion": 3}
    found = search.rotations(sbox=box, count=4, threads=3, **options)
    scores = {}
    for rest in itertools.product(range(5), repeat=3):
        design = rotating(box, 5, (0, *rest), rounds)
        if _native.possible_pairs(design.with_rounds(3)._graph) == 20 * 20:
            ladders = [cw.trail(design, kind=kind)["rounds"] for kind in ("differential", "linear")]
            pairs = [sorted(round(rows[r]["best"], 6) for rows in ladders) for r in range(rounds)]
            scores[(0, *rest)] = pairs[::-1]
    assert found["counts"]["diffusing"] == len(scores) == 4 * found["counts"]["classes"]
    members = [m for r in found["results"] for m in (r["offsets"], *r["equivalent"])]
    assert [scores[tuple(m)] for m in members] == sorted(scores.values(), reverse=True)[:16]
    assert found == search.rotations(sbox=box, count=4, threads=1, **options)


def test_rotations_that_never_diffuse_give_nothing(run):
    result = run("search", "rotations", "--sbox", "present", "--diffusion", 2)
    assert (result.status, result.out.splitlines()[0]) == (0, "Nothing was found.")


def meets_conditions(rows, reach):
    """`rows[r][c]` is where the cell in row r of column c goes."""
    columns = range(len(rows[0]))

    def mixed(cells):
        return {(r, c) for row, c in cells for r in range(4) if r != row}

    def moved(cells):
        return {(r, rows[r][c]) for r, c in cells}

    if any(len({row[row[c]] for row in rows}) < 4 for c in columns):
        return False
    for cell in itertools.product(range(4), columns):
        third = moved(mixed(moved(mixed(moved({cell})))))
        fourth = [c for _, c in moved(mixed(third))]
        if len({c for _, c in third}) < reach or min(map(fourth.count, columns)) < 2:
            return False
    return True


@pytest.mark.parametrize(("columns", "reach"), [(4, 3), (5, 4), (5, 5)])
def test_cell_permutations_are_counted_exactly(columns, reach):
    everything = list(itertools.permutations(range(columns)))
    apart = {p: {q for q in everything if all(map(int.__ne__, p, q))} for p in everything}
    # The conditions do not depend on the order of the rows.
    count = 24 * sum(
        meets_conditions((a, b, c, d), reach)
        for a in everything
        for b in apart[a]
        if b > a
        for c in apart[a] & apart[b]
        if c > b
        for d in apart[a] & apart[b] & apart[c]
        if d > c
    )
    found = search.cell_permutation(columns=columns, reach=reach, rounds=2)
    assert (found["counts"]["permutations"], found["counts_complete"]) == (count, True)
    assert count > 0 or reach == 5


def test_a_given_cell_permutation_is_examined():
    (own,) = search.cell_permutation(check=P_S, rounds=5, reach=8)["results"]
    assert own["conditions"] == [True, True, False, True]
    assert (own["active"], own["impossible_rounds"]) == ([1, 4, 7, 16, 25], 8)
    (none,) = search.cell_permutation(check=range(16), rounds=2)["results"]
    assert (none["conditions"], none["impossible_rounds"]) == ([False] * 4, None)


@pytest.mark.full
def test_key_permutations():
    (own,) = search.key_permutation(check=P_K)["results"]
    assert (own["conditions"], own["active"]) == ([True] * 3, [0, 0, 1, 4, 8])
    found = search.key_permutation(sample=4, rounds=4)
    assert found["counts"]["examined"] == 4
    assert all(r["conditions"] == [True] * 3 for r in found["results"])


def test_a_key_schedule_that_moves_nothing_fails():
    table = search.cell_permutation(columns=5, rounds=1)["results"][0]["table"]
    (own,) = search.key_permutation(
        permutation=table, sbox="3,6,0,5,7,1,4,2", check=table, rounds=4
    )["results"]
    assert own["conditions"][:2] == [True, False]


@pytest.mark.parametrize(("bits", "sbox", "rounds"), [(8, None, 4), (16, "present", 2)])
def test_the_code_of_a_sum_computes_it(bits, sbox, rounds):
    found = search.xor_rotate(sbox=sbox, bits=bits, rounds=rounds, count=1000)
    assert len(found["results"]) == bits * (bits - 1) * (bits - 2) // 6

    def rotated(x, by):
        return (x << by | x >> bits - by) % (1 << bits)

    for result in found["results"]:
        values, wanted = {"x": 0x9D}, 0
        for name, op, other in map(str.split, result["program"]):
            operand = rotated(values[name], int(other)) if op == "<<<=" else values[other]
            values[name] = operand ^ values[name] if op == "^=" else operand
        for by in result["rotations"]:
            wanted ^= rotated(0x9D, by)
        assert values["x"] == wanted
    assert rounds > 2 or {result["active"] for result in found["results"]} == {4}


@pytest.mark.parametrize("bits", [1, 2, 3])
def test_branch_numbers_agree_with_all_inputs(bits):
    rng = random.Random(bits)

    def least(rows):
        masks = [sum(e << j for j, e in enumerate(row)) for row in rows]
        inputs = range(1, 1 << len(rows[0]))
        pairs = (
            (x, sum((m & x).bit_count() % 2 << i for i, m in enumerate(masks))) for x in inputs
        )
        words = range(0, 12, bits)
        return min(sum(v >> i & (1 << bits) - 1 > 0 for v in p for i in words) for p in pairs)

    for _ in range(25):
        n, m = (bits * rng.randint(5 // bits, 9 // bits) for _ in range(2))
        rows = [[rng.getrandbits(1) for _ in range(n)] for _ in range(rng.choice([n, m]))]
        found = search.branch_numbers(rows, bits=bits)
        assert found["differential"]["lower_bound"] == found["differential"]["best"] == least(rows)
        assert found["linear"]["best"] == least(list(zip(*rows, strict=True)))


def test_known_matrices():
    aes = search.branch_numbers(cw.Linear.over_field(0x11B, AES), bits=8)
    assert (aes["mds"], aes["almost_mds"], aes["involution"], aes["direct_xors"]) == (
        True,
        False,
        False,
        152,
    )
    midori = search.branch_numbers([[int(i != j) for j in range(4)] for i in range(4)])
    assert (midori["mds"], midori["almost_mds"], midori["involution"]) == (False, True, True)
    assert not search.branch_numbers([[1, 1], [1, 1]])["invertible"]
    hurried = search.branch_numbers(cw.Linear.over_field(0x11B, AES), bits=8, time_limit=1e-9)
    assert (hurried["mds"], hurried["linear"]["status"]) == (None, "bounded")


@pytest.mark.parametrize(("almost", "depth"), [(False, None), (False, 3), (True, None)])
def test_found_matrices_have_their_branch_number_and_circuit(almost, depth):
    found = search.mds(size=3, bits=3, almost=almost, depth=depth, walks=4)
    assert found["results"]
    for result in found["results"]:
        circuit = search.Circuit(9, result["gates"], result["outputs"])
        words = (0, 3, 6)
        assert [[circuit(1 << j) >> i & 7 for j in words] for i in words] == result["matrix"]
        active = (
            sum(v >> i & 7 > 0 for v in (x, circuit(x)) for i in words) for x in range(1, 512)
        )
        assert min(active) == result["differential_branch_number"] >= 4 - almost
        assert result["depth"] <= (depth or 99)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rotations --sbox 0,0,1,2", "permutation"),
        ("rotations --columns 65", "from 2 to 64"),
        ("rotations --count 0", "count"),
        ("cell-permutation --check 0,1,2,2", "permutation of"),
        ("cell-permutation --check 0,x", "invalid table"),
        ("cell-permutation --columns 14", "from 4 to 13"),
        ("cell-permutation --key-schedule --reach 7", "not for --key-schedule"),
        ("cell-permutation --key-schedule --check 0,1,2,3", "same cells"),
        ("xor-rotate --terms 4", "3, 5 or 7"),
        ("mds --size 7", "from 2 to 6"),
        ("mds --modulus 15", "not irreducible"),
        ("mds --modulus 13 --bits 5", "degree 4"),
        ("mds --check 011;101;110 --bits 2", "cannot cut"),
        ("mds --check 01;10 --walks 2", "for the search"),
    ],
)
def test_bad_options(refused, arguments, message):
    assert message in refused("search", *arguments.split())
