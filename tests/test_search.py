"""The three searches, against brute force and the papers' figures."""

import itertools
import random
from collections import Counter

import cipherwright as cw
import numpy as np
import pytest
from cipherwright import search
from cipherwright._design.gates import gate_set
from cipherwright._design.shift import has_uniform_sharing
from cipherwright._runs.job import Job
from test_circuit import columns, fastest_functions, table_of

SHAPES = [
    ("feistel", 4, 4),
    ("feistel", 3, 3),
    ("lai-massey", 4, 4),
    ("lai-massey", 3, 3),
    ("misty", 5, 3),
    ("misty", 4, 3),
    ("bridge", 5, 3),
    ("bridge", 4, 3),
]
CLAUSES = {"feistel": 8, "lai-massey": 4, "misty": 4, "bridge": 6}


def light_box(rng, bits):
    """A few random steps. Unlike a random table, that often passes some of the conditions."""
    table = np.arange(1 << bits)
    for _ in range(rng.randrange(3, 16)):
        target, a, b = rng.sample(range(bits), 3)
        table ^= (table >> a & table >> rng.choice([a, a, b]) & 1) << target
    return table.tolist()


@pytest.mark.parametrize(("structure", "wide", "narrow"), SHAPES)
def test_the_theorems_agree_with_brute_force(structure, wide, narrow):
    rng, seen = random.Random(1), Counter()
    loose = {"uniformity": 256, "nonlinearity": 0, "linear_gates": 40}
    good = search.branch(structure=structure, bits=wide + narrow, count=10, **loose)["results"]
    for _ in range(600):
        # One change to a good triple fails few conditions, so that each is met on its own.
        boxes, i = [list(box) for box in rng.choice(good)["boxes"]], rng.randrange(3)
        size, kind = len(boxes[i]), rng.randrange(5)
        x, y = rng.sample(range(size), 2)
        if kind == 0:
            boxes[i][x], boxes[i][y] = boxes[i][y], boxes[i][x]
        elif kind == 1:
            boxes[i][x] = y
        elif kind < 4:
            boxes[i] = light_box(rng, size.bit_length() - 1)
        boxes = [cw.SBox(box) for box in boxes]
        sbox = cw.SBox((joined := search.construct(*boxes, structure=structure))["table"])
        bijective = sbox.is_permutation()
        for kind, holds in (
            ("bijective", bijective),
            ("differential", bijective and sbox.differential_branch_number() > 2),
            ("linear", bijective and sbox.linear_branch_number() > 2),
        ):
            failed = joined["failed"][kind]
            assert (failed is None) == holds, (boxes, failed)
            seen[failed] += 1
    assert seen[None] > 600
    assert len([name for name in seen if name and "Theorem" in name]) >= CLAUSES[structure] - 1
    assert structure != "bridge" or len([name for name in seen if name and "Prop" in name]) == 3


def test_construct_follows_figure_1(run):
    s1, s2, s3 = (cw.sbox(name) for name in ("present", "gift", "rectangle"))
    found = run(
        "search", "construct", "--structure", "feistel", "present", "gift", "rectangle", "--json"
    )
    for left, right in itertools.product(range(16), repeat=2):
        high = left ^ s2(right ^ s1(left))
        assert found.json["table"][left << 4 | right] == high << 4 | right ^ s1(left) ^ s3(high)
    assert found.json["failed"]["bijective"] is None
    assert found.json["failed"]["differential"].startswith("Theorem 1")


def test_the_pool_of_three_bits_is_every_sequence():
    steps = [
        tuple(x ^ f(x >> a & 1, x >> b & 1) << t for x in range(8))
        for t, a, b in itertools.permutations(range(3))
        for f in (int.__and__, int.__or__)
    ]
    tables = {tuple(c[b[a[x]]] for x in range(8)) for a, b, c in itertools.product(steps, repeat=3)}
    found = search.pool(bits=3, linear_gates=3)
    assert found["complete"]
    wanted = {table for table in tables if cw.SBox(table).differential_uniformity() == 2}
    assert sorted(tuple(each["table"]) for each in found["results"]) == sorted(wanted)


def test_the_pool_of_five_bits_keeps_to_the_papers_limits(run):
    results = run("search", "pool", "--bits", 5, "--count", 30, "--json").json["results"]
    assert len({tuple(each["table"]) for each in results}) == 30
    for each in results:
        assert table_of(each["gates"], each["outputs"], 5) == each["table"]
        assert len(each["gates"]) <= 11
        assert cw.SBox(each["table"]).ddt()[1:].max() <= 8


def test_the_bridge_search(run):
    results = run("search", "branch", "--structure", "bridge", "--json").json["results"]
    weights = np.array([x.bit_count() for x in range(256)])
    sums, profiles = weights[:, None] + weights, set()
    for each in results:
        sbox = cw.SBox(each["table"])
        ddt, walsh = sbox.ddt(), abs(sbox.walsh())
        assert sums[ddt > 0][1:].min() == sums[walsh > 0][1:].min() == 3
        assert ddt[1:].max() <= 16
        assert walsh[1:].max() <= 64
        assert table_of(each["gates"], each["outputs"], 8) == each["table"]
        assert table_of(**each["inverse"], bits=8) == list(sbox.inverse())
        for gates in (each["gates"], each["inverse"]["gates"]):
            assert sum(gate[1] in ("and", "or") for gate in gates) <= 11
        assert sum(gate[1] in ("xor", "not") for gate in each["gates"]) <= 23
        # No rewiring changes this.
        rows = np.sort(ddt * 100 + weights[:, None] * 10 + weights)
        profiles.add(tuple(sorted(map(tuple, rows.tolist()))))
    assert len(profiles) == 20


def test_results_depend_on_the_seed_and_not_on_the_threads():
    one, three, other = (
        search.branch(structure="misty", bits=7, count=30, threads=threads, seed=seed)
        for threads, seed in ((1, 5), (3, 5), (3, 6))
    )
    assert one == three != other
    assert search.shift_invariant(bits=5, threads=1) == search.shift_invariant(bits=5, threads=3)
    assert search.low_latency(count=50, threads=1) == search.low_latency(count=50, threads=3)


def test_a_search_that_is_stopped_keeps_what_it_found(monkeypatch):
    def impatient(job, *_):
        if job.note[:1] not in ("", "0"):
            raise KeyboardInterrupt

    monkeypatch.setattr(Job, "_tick", impatient)
    found = search.branch(structure="misty", count=100_000)
    assert found["interrupted"]
    assert 0 < len(found["results"]) < 100_000


def test_criteria_out_of_reach_give_the_nearest_miss():
    found = search.branch(structure="lai-massey", bits=6, uniformity=2, time_limit=1.5)
    assert found["results"] == []
    assert found["closest"]["differential_uniformity"] > 2


def test_no_time_at_all_gives_no_results_and_no_false_claim():
    assert search.branch(time_limit=1e-9)["results"] == []
    assert not search.low_latency(time_limit=1e-9)["complete"]
    found = search.shift_invariant(bits=8, time_limit=1e-9)
    assert not found["complete"]
    assert not found["counts_complete"]


def shared_one_to_one(table):
    """The direct sharing, on all triples of shares."""
    f, size = np.array(table), len(table)
    a, b, c = np.indices((size,) * 3)
    shares = [f[u ^ v] ^ f[v] for u, v in ((b, c), (c, a), (a, b))]
    return len(np.unique((shares[0] * size + shares[1]) * size + shares[2])) == size**3


@pytest.mark.parametrize("n", [3, 4, 5])
def test_the_census_agrees_with_brute_force(n):
    x = np.arange(1 << n)
    turned = [(x >> i | x << n - i) % (1 << n) for i in range(n)]
    terms = list(itertools.combinations_with_replacement(range(n), 2))
    maps, quadratic, with_x0 = np.zeros((1, 1 << n), int), np.zeros(1, bool), np.zeros(1, bool)
    for i, j in terms:
        maps = np.concatenate([maps, maps ^ turned[i] & turned[j]])
        quadratic = np.concatenate([quadratic, quadratic | (i != j)])
        with_x0 = np.concatenate([with_x0, with_x0 | (i == 0)])
    candidates = maps[quadratic & with_x0]
    permutations = candidates[(np.sort(candidates) == x).all(axis=1)]
    uniform = [has_uniform_sharing(table) for table in permutations]
    assert uniform[::7] == [shared_one_to_one(table) for table in permutations[::7]]
    assert search.shift_invariant(bits=n, count=0)["counts"] == {
        "functions": 2 * len(maps),
        "with_x0": len(candidates),
        "balanced": np.sum((candidates & 1).sum(axis=1) == 1 << n - 1),
        "permutations": len(permutations),
        "uniform": sum(uniform),
    }


def test_sharings_of_other_quadratic_permutations():
    rng, verdicts = random.Random(2), Counter()
    assert not has_uniform_sharing("keccak")
    while min(verdicts[True], verdicts[False]) < 20:
        table = [y ^ 5 for y in light_box(rng, rng.choice([3, 4]))]
        if cw.SBox(table).max_degree() == 2:
            verdicts[verdict := has_uniform_sharing(table)] += 1
            assert verdict == shared_one_to_one(table)


@pytest.mark.parametrize(("bits", "rounds", "limits"), [(4, 2, (4, 8)), (4, 3, (6, 12))])
def test_the_spn_search_misses_nothing(bits, rounds, limits):
    everything = search.shift_invariant(
        bits=bits, rounds=rounds, uniformity=16, linearity=16, count=999
    )
    assert len(everything["results"]) == 24 * 8
    found = search.shift_invariant(
        bits=bits, rounds=rounds, uniformity=limits[0], linearity=limits[1], count=999
    )
    assert found["complete"]
    assert found["results"] == [
        each
        for each in everything["results"]
        if each["differential_uniformity"] <= limits[0] and each["linearity"] <= limits[1]
    ]
    for each in found["results"]:
        assert list(cw.SBox.from_stages(each["stages"])) == each["table"]
        assert all(map(shared_one_to_one, each["stages"][::2]))


def test_the_papers_four_bit_sbox_keeps_its_stages(run):
    found = run("search", "shift-invariant", "--bits", 4, "--json").json
    assert list(found["counts"].values()) == [2048, 952, 392, 24, 24]
    assert len(found["results"]) == 16
    (s4,) = (each for each in found["results"] if each["table"] == list(cw.sbox("ti-s4")))
    assert (s4["stages"][0], s4["feedback"]) == (list(cw.SBox("01294a378c5b6def")), 0xF)


def test_the_latency_search_agrees_with_brute_force(run):
    found = run("search", "low-latency", "--delay", 9.95, "--depth", 99, "--json").json
    tables = [
        cw.SBox([f >> x & 1 for x in range(16)])
        for f in fastest_functions(gate_set("ulbc"), 9.95).tolist()
        if f.bit_count() == 8
    ]
    functions = [
        columns(s)[0]
        for s in tables
        if s.max_degree() > 1
        and all(any(s(x) != s(x ^ 1 << i) for x in range(16)) for i in range(4))
    ]
    assert found["coordinates"] == len(functions)

    x = np.arange(16)
    signs = 1 - 2 * (np.arange(1 << 16)[:, None] >> x & 1)
    walsh = signs @ [[(-1) ** int(a & b).bit_count() for a in x] for b in x]
    flat = set(np.flatnonzero((walsh[:, 0] == 0) & (abs(walsh).max(axis=1) <= 8)).tolist())

    def extend(chosen, span, rest):
        if len(chosen) == 4:
            yield chosen
        rest = [f for f in rest if all(f ^ g in flat for g in span)]
        for i, f in enumerate(rest):
            yield from extend([*chosen, f], span + [f ^ g for g in span], rest[:i])

    orders = [
        [sum((x >> i & 1) << place for i, place in enumerate(order)) for x in range(16)]
        for order in itertools.permutations(range(4))
    ]

    def rewired(sbox):
        return min(
            tuple(after[sbox.table[x]] for x in before) for before in orders for after in orders
        )

    wanted = set()
    for chosen in extend([], [0], functions):
        s = cw.SBox([sum((f >> x & 1) << i for i, f in enumerate(chosen)) for x in range(16)])
        good = s.differential_uniformity() == 4 and s.linearity() == 8 and s.max_degree() == 3
        if good and any(all(order[y] != x for x, y in enumerate(s)) for order in orders):
            wanted.add(rewired(s))
    assert found["complete"]
    assert sorted(rewired(cw.SBox(each["table"])) for each in found["results"]) == sorted(wanted)
    assert len(wanted) == 18
    assert all(table_of(e["gates"], e["outputs"], 4) == e["table"] for e in found["results"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("branch --nonlinear-gates 7", "the nonlinearity is 0"),
        ("branch --nonlinearity 120", "nonlinearity above 116"),
        ("branch --uniformity 1", "below 2"),
        ("branch --degree 8", "degree above 7"),
        ("branch --differential-branch 9", "from 2 to 5"),
        ("branch --linear-gates 10", "spends 17 XORs"),
        ("branch --structure feistel --bits 7", "6 or 8 bits"),
        ("branch --count 0", "the count must be"),
        ("branch --uniformity -4", "uniformity must be"),
        ("shift-invariant --bits 9", "from 3 to 8"),
        ("shift-invariant --bits 8 --rounds 2 --degree 5", "at most 4"),
        ("low-latency --uniformity 2", "below 4"),
        ("low-latency --delay nan", "the delay must be"),
        ("pool --bits 5 --linear-gates 2", "takes an XOR"),
        ("construct --structure bridge present gift rectangle", "wide, narrower and wide"),
    ],
)
def test_impossible_criteria(refused, arguments, words):
    assert words in refused("search", *arguments.split())


@pytest.mark.full
def test_ten_nonlinear_gates_are_found_again():
    found = search.branch(nonlinear_gates=10, linear_gates=40, count=1, seed=1, time_limit=3600)
    (result,) = found["results"]
    assert (
        result["nonlinear_gates"],
        result["differential_uniformity"],
        result["nonlinearity"],
    ) == (10, 16, 96)
