"""Circuits: the optimisers against plain searches, and the generated code against the table."""

import heapq
import itertools
import json
import math
import os
import random
import shutil
import subprocess

import cipherwright as cw
import numpy as np
import pytest
from cipherwright import search
from cipherwright._design.gates import gate_set

# Written out again, on single bits, so that the product's own table of gates is not the judge.
TRUTH = {
    "zero": lambda: 0,
    "one": lambda: 1,
    "not": lambda a: not a,
    "and": lambda a, b: a and b,
    "or": lambda a, b: a or b,
    "xor": lambda a, b: a != b,
    "xnor": lambda a, b: a == b,
    "andn": lambda a, b: a > b,
    "orn": lambda a, b: a >= b,
    "aoi21": lambda a, b, c: not ((a and b) or c),
    "oai21": lambda a, b, c: not ((a or b) and c),
    "aoi22": lambda a, b, c, d: not ((a and b) or (c and d)),
    "oai22": lambda a, b, c, d: not ((a or b) and (c or d)),
    **{f"nand{n}": lambda *pins: not all(pins) for n in ("", 3, 4)},
    **{f"nor{n}": lambda *pins: not any(pins) for n in ("", 3, 4)},
}
OBJECTIVES = ("gates", "and", "depth", "area", "delay", "instructions")


def output(gates, outputs, bits, x):
    wires = {f"x{i}": x >> i & 1 for i in range(bits)}
    for out, op, *pins in gates:
        wires[out] = int(TRUTH[op](*(wires[pin] for pin in pins)))
    return sum(wires[wire] << i for i, wire in enumerate(outputs))


def table_of(gates, outputs, bits):
    return [output(gates, outputs, bits, x) for x in range(1 << bits)]


def random_sbox(rng, n, m=None):
    if m is None:
        return cw.SBox(rng.sample(range(1 << n), 1 << n))
    return cw.SBox([rng.randrange(1 << m) for _ in range(1 << n)], output_bits=m)


def columns(sbox):
    bits = range(sbox.output_bits)
    return [sum((y >> i & 1) << x for x, y in enumerate(sbox.table)) for i in bits]


def cheapest_sets(prices, most):
    """The least price of each set of functions of three variables, by Dijkstra's algorithm."""
    apply = {
        "not": lambda a, _: ~a,
        "and": lambda a, b: a & b,
        "or": lambda a, b: a | b,
        "xor": lambda a, b: a ^ b,
        "nand": lambda a, b: ~(a & b),
        "andn": lambda a, b: a & ~b,
    }
    start = (0xAA, 0xCC, 0xF0)
    queue, best = [(0, start)], {start: 0}
    while queue:
        price, signals = heapq.heappop(queue)
        for op, more in prices.items():
            if price + more <= most and price == best[signals]:
                for f in {apply[op](a, b) & 255 for a in signals for b in signals}:
                    longer = tuple(sorted({*signals, f}))
                    if price + more < best.get(longer, math.inf):
                        best[longer] = price + more
                        heapq.heappush(queue, (price + more, longer))
    return best


@pytest.mark.parametrize(
    ("prices", "most"),
    [
        ({"and": 1, "or": 1, "xor": 1, "not": 1}, 4),
        ({"nand": 1}, 6),
        ({"nand": 1, "not": 0.5, "xor": 2.25, "andn": 1.5}, 5),
    ],
)
def test_proved_areas_are_those_of_a_plain_search(prices, most):
    least = {}
    for signals, price in cheapest_sets(prices, most).items():
        for pair in itertools.combinations(set(signals) - {0, 255}, 2):
            least[pair] = min(price, least.get(pair, math.inf))
    gates = {op: {"area": price} for op, price in prices.items()}
    for (f, g), price in random.Random(1).sample(sorted(least.items()), 12):
        price = min(price, least.get((g, f), math.inf))
        sbox = cw.SBox([f >> x & 1 | (g >> x & 1) << 1 for x in range(8)], output_bits=2)
        found = sbox.circuit("area", gates=gates, time_limit=60)
        assert (found.status, found.best) == ("optimal", price)


def fastest_functions(library, limit, path=()):
    """The functions of four variables with a tree whose every path is within the delay."""
    delay = len(path) * math.prod(g for g, _ in path) ** (1 / max(len(path), 1))
    if delay + sum(p for _, p in path) > limit:
        return np.zeros(0, np.uint16)

    def pairs(op, left, right):
        seen = np.zeros(1 << 16, bool)
        for f in left:
            seen[op(f, right)] = True
        return np.flatnonzero(seen).astype(np.uint16)

    found = [np.array([0xAAAA, 0xCCCC, 0xF0F0, 0xFF00], np.uint16)]
    for op, costs in library.items():
        pins = fastest_functions(library, limit, (*path, (costs["effort"], costs["parasitic"])))
        inner = np.bitwise_and if op.startswith(("nand", "aoi")) else np.bitwise_or
        outer = np.bitwise_and if op.startswith(("nand", "oai")) else np.bitwise_or
        value = pins if op == "not" else pairs(inner, pins, pins)
        if op[-1] in "3142":
            value = pairs(outer, value, pins if op[-1] in "31" else value)
        found.append(~value)
    return np.unique(np.concatenate(found))


@pytest.mark.parametrize(
    ("name", "inverted", "delay"),
    [("ulbc", False, 10.1567), ("ulbc", True, 12.7622), ("midori-sb1", False, 11.4844)],
)
def test_least_delays_are_those_of_a_plain_enumeration(name, inverted, delay):
    sbox, library = cw.sbox(name).inverse() if inverted else cw.sbox(name), gate_set("ulbc")
    found = sbox.circuit("delay", gates="ulbc", time_limit=120)
    assert (found.status, round(found.best, 4)) == ("optimal", delay)
    assert not set(columns(sbox)) <= set(fastest_functions(library, delay - 0.001).tolist())


def test_least_depths_are_those_of_a_plain_closure():
    levels = [{0xAA, 0xCC, 0xF0}]
    while len(levels[-1]) < 256:
        last = levels[-1]
        levels.append(
            last | {f for a in last for b in last for f in (a & b, a | b, a ^ b, ~a & 255)}
        )
    for f in random.Random(2).sample(range(1, 255), 12):
        found = cw.SBox([f >> x & 1 for x in range(8)], output_bits=1).circuit("depth")
        assert (found.status, found.best) == ("optimal", sum(f not in level for level in levels))


def fewest_ands(targets, span, most):
    """Whether so many products, of any two members of the span so far, reach the targets."""
    if most == 0 or targets <= span:
        return targets <= span
    products = {min(a & b ^ c for c in span) for a, b in itertools.combinations(span, 2)} - {0}
    return any(fewest_ands(targets, span | {p ^ c for c in span}, most - 1) for p in products)


def test_proved_and_counts_are_those_of_a_plain_search():
    rng, span = random.Random(3), {0}
    for f in (0xFFFF, 0xAAAA, 0xCCCC, 0xF0F0, 0xFF00):
        span |= {f ^ c for c in span}
    counts = set()
    for _ in range(8):
        a, b, c, d = rng.sample(sorted(span), 4)
        f = rng.choice([(a & b ^ c) & d, a & b ^ c & d, rng.getrandbits(16)])
        sbox = cw.SBox([f >> x & 1 for x in range(16)], output_bits=1)
        found = sbox.circuit("and", time_limit=60)
        assert found.status == "optimal"
        assert found.best == 0 or not fewest_ands({f}, span, found.best - 1)
        counts.add(found.best)
    assert {2, 3} <= counts


def test_proved_instruction_counts_are_those_of_a_plain_search():
    """Every 2-bit function in 3 registers, of which the last starts empty."""
    level, lengths = {(0b1010, 0b1100, None)}, {}
    for length in range(6):
        for state in level:
            for pair in itertools.permutations(set(state) - {None, 0, 15}, 2):
                lengths.setdefault(pair, length)
        level = {
            (*state[:d], value, *state[d + 1 :])
            for state in level
            for d, a in enumerate(state)
            for b in set(state) - {None}
            for value in ([b] if a is None else [b, a & b, a | b, a ^ b, ~a & 15])
        }
    for (f, g), length in random.Random(4).sample(sorted(lengths.items()), 30):
        sbox = cw.SBox([f >> x & 1 | (g >> x & 1) << 1 for x in range(4)], output_bits=2)
        found = sbox.circuit("instructions", registers=3, time_limit=60)
        assert (found.status, found.best) == ("optimal", length)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_every_shape_gets_a_right_circuit_and_a_true_bound(objective):
    rng = random.Random(5)
    odd = [cw.SBox([0, 1]), cw.SBox([2, 2], output_bits=2), cw.SBox([4, 7, 4, 7], output_bits=4)]
    shapes = [(2,), (3,), (4,), (5,), (7,), (8,), (6, 4), (3, 8), (8, 1)]
    for sbox in odd + [random_sbox(rng, *shape) for shape in shapes]:
        found = sbox.circuit(objective, time_limit=0.1)
        assert table_of(found.gates, found.outputs, sbox.input_bits) == list(sbox.table)
        assert found.lower_bound <= found.best
        assert (found.status == "optimal") == (found.lower_bound == found.best)


@pytest.mark.parametrize("gates", ["nand", "nor2,INV", "ulbc", "all", "andn,not", "orn,xor,not"])
def test_circuits_keep_to_the_gate_set(gates):
    for objective in ("gates", "area", "and", "depth"):
        found = cw.sbox("present").circuit(objective, gates=gates, time_limit=0.1)
        assert table_of(found.gates, found.outputs, 4) == list(cw.sbox("present").table)
        assert {gate[1] for gate in found.gates} <= set(gate_set(gates))


@pytest.mark.parametrize(
    ("name", "objective", "least"),
    [
        ("roadrunner", "gates", 8),
        ("roadrunner", "instructions", 9),
        ("present", "and", 4),
        ("keccak", "and", 5),
        ("icepole", "and", 6),
        pytest.param("gift", "gates", 11, marks=pytest.mark.full),
        pytest.param("skinny-4", "gates", 11, marks=pytest.mark.full),
        pytest.param("rectangle", "gates", 12, marks=pytest.mark.full),
    ],
)
def test_known_optima(run, name, objective, least):
    found = run(
        "sbox", "circuit", name, "--minimize", objective, "--time-limit", 600, "--json"
    ).json
    assert (found["status"], found["best"], found["lower_bound"]) == ("optimal", least, least)
    assert table_of(found["gates"], found["outputs"], found["input_bits"]) == list(cw.sbox(name))


def test_a_finished_search_does_not_depend_on_the_threads():
    for objective in ("gates", "and", "depth", "instructions"):
        one, three = (cw.sbox("roadrunner").circuit(objective, threads=n, seed=7) for n in (1, 3))
        assert one.to_dict() == three.to_dict()


def test_costs_are_those_of_the_slowest_path():
    rng, library = random.Random(6), gate_set("all")
    paths, gates = {f"x{i}": [()] for i in range(3)}, []
    for i in range(14):
        op = rng.choice(sorted(library))
        arity = 1 if op == "not" else {"3": 3, "1": 3, "4": 4, "2": 4}.get(op[-1], 2)
        pins = rng.choices(list(paths)[-6:], k=arity)
        gates.append([f"g{i}", op, *pins])
        paths[f"g{i}"] = [(*path, library[op]) for pin in set(pins) for path in paths[pin]]

    def delay(path):
        stages = sum(gate["stages"] for gate in path)
        effort = math.prod(gate["effort"] for gate in path)
        return stages * effort ** (1 / stages) + sum(gate["parasitic"] for gate in path)

    wires = [gate[0] for gate in gates]
    circuit = search.Circuit(3, gates, wires)
    assert circuit.costs()["delays"] == pytest.approx([max(map(delay, paths[w])) for w in wires])
    assert circuit.costs()["depth"] == max(len(path) for w in wires for path in paths[w])
    assert list(circuit.sbox()) == table_of(gates, wires, 3) == [circuit(x) for x in range(8)]


def every_gate():
    """All kinds of gate and both constants, on hostile names, with an input left unread."""
    ops = [op for op in TRUTH if op not in ("and", "or", "xor")]
    arities = [0, 0, 1, 2, 2, 2, 3, 3, 4, 4, 2, 3, 4, 2, 3, 4]
    pins = ["x0", "x2", "x3", "x1"]
    gates = [[f"*/ {op}\n", op, *pins[:n]] for op, n in zip(ops, arities, strict=True)]
    return search.Circuit(5, gates, [gate[0] for gate in gates])


def samples():
    program = cw.sbox("roadrunner").circuit("instructions")
    return [every_gate(), cw.sbox("roadrunner").circuit(), program, cw.sbox([3, 3, 3, 3]).circuit()]


NAME = 'a*/ "\n#b'


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_c_gives_the_table(tmp_path):
    for circuit in samples():
        n, m = circuit.input_bits, len(circuit.outputs)
        (tmp_path / "main.c").write_text(
            circuit.code("c", name=NAME)
            + "#include <stdio.h>\nint main(void) {\n"
            + "uint32_t v[16] = {0xaaaaaaaa, 0xcccccccc, 0xf0f0f0f0, 0xff00ff00, 0xffff0000};\n"
            + f'sbox_a_b(v, v); for (int i = 0; i < {m}; i++) printf("%u ", v[i]); }}\n'
        )
        flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic"]
        subprocess.run(["cc", *flags, "main.c", "-o", "main"], cwd=tmp_path, check=True)
        words = subprocess.check_output([tmp_path / "main"]).split()
        assert [int(word) % (1 << (1 << n)) for word in words] == columns(circuit.sbox())


@pytest.mark.skipif(
    not (shutil.which("iverilog") or os.environ.get("CI")), reason="needs Icarus Verilog"
)
def test_verilog_gives_the_table(tmp_path):
    for circuit in samples():
        n, m = circuit.input_bits, len(circuit.outputs)
        (tmp_path / "top.v").write_text(
            circuit.code("verilog", name=NAME)
            + f"module top; reg [{n - 1}:0] x; wire [{m - 1}:0] y; sbox_a_b s(x, y);\n"
            + f"initial begin x = 0; repeat ({1 << n}) begin #1 $display(y); x = x + 1; end end\n"
            + "endmodule\n"
        )
        subprocess.run(["iverilog", "top.v", "-o", "top"], cwd=tmp_path, check=True)
        printed = subprocess.check_output(["vvp", tmp_path / "top"]).split()
        assert list(map(int, printed)) == list(circuit.sbox())


def test_the_description_language_gives_the_table():
    for circuit in samples():
        exec(circuit.code("python", name=NAME), names := {})
        table = table_of(circuit.gates, circuit.outputs, circuit.input_bits)
        assert list(names["sbox_a_b"]) == table


@pytest.mark.parametrize(("rows", "width"), [(1, 1), (5, 4), (9, 16), (20, 64), (3, 130), (8, 256)])
def test_xor_programs_compute_the_matrix(rows, width):
    rng = random.Random(width)
    matrix = [[rng.getrandbits(1) for _ in range(width)] for _ in range(rows)]
    matrix += [[0] * width, [1] * width, matrix[0]]
    found = search.xor_program(matrix, time_limit=0.1)
    assert found.lower_bound <= found.best <= sum(max(sum(row) - 1, 0) for row in matrix)
    for j in range(width):
        column = sum(row[j] << i for i, row in enumerate(matrix))
        assert output(found.gates, found.outputs, width, 1 << j) == column
    exec(found.code("python"), names := {})
    assert names["linear"].input_bits == width


@pytest.mark.parametrize(
    "text",
    [
        "0111;1011;1101;1110",
        "```\n0E+00 1.00e+00 1 1\n1 0 1 1\n1 1 0 1\n1 1 1 0\n```",
        "[[0, 1, 1, 1], [1, 0, 1, 1],\n [1, 1, 0, 1], [1, 1, 1, 0]]",
        "# M\n0;1;1;1\n1;0;1;1\n\n1;1;0;1\n1;1;1;0\n",
        "0 & 1 & 1 & 1 \\\\\n1 & 0 & 1 & 1 \\\\\n1 & 1 & 0 & 1 \\\\\n1 & 1 & 1 & 0",
    ],
)
def test_matrices_as_people_write_them(run, text):
    found = run("search", "xor-program", text, "--json").json
    assert (found["status"], found["best"]) == ("optimal", 6)
    assert [output(found["gates"], found["outputs"], 4, 1 << j) for j in range(4)] == [
        14,
        13,
        11,
        7,
    ]


def test_a_matrix_over_a_field(run):
    rows = "2 3 1 1; 1 2 3 1; 1 1 2 3; 3 1 1 2"
    found = run(
        "search", "xor-program", rows, "--modulus", "11b", "--time-limit", 0.2, "--json"
    ).json
    # The first column of the MixColumns example in FIPS 197, appendix B
    assert output(found["gates"], found["outputs"], 32, 0x305DBFD4) == 0xE5816604


def test_files_and_the_inverse(run, refused, tmp_path):
    path = tmp_path / "inverse.py"
    assert run("sbox", "circuit", "roadrunner", "--inverse", "-o", path).status == 0
    exec(path.read_text(), names := {})
    assert names["sbox_roadrunner_inverse"] == cw.sbox("roadrunner").inverse()
    assert "--force" in refused("sbox", "circuit", "roadrunner", "-o", path)

    saved, library = tmp_path / "circuit.json", tmp_path / "cells.json"
    library.write_text('{"NAND2": {"area": 2, "effort": 1, "parasitic": 1}}')
    arguments = "sbox", "circuit", "0,0,0,1", "--output-bits", 1, "--gates", library, "--json"
    saved.write_text(json.dumps(run(*arguments).json))
    costs = run("search", "measure", saved, "--gates", library, "--json").json
    assert (costs["area"], costs["delay"], costs["depth"]) == (4, 4, 2)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("sbox circuit present --gates and,or", "cannot make"),
        ("sbox circuit present --gates not", "a gate of two inputs"),
        ("sbox circuit present --gates nadn", "unknown gate 'nadn'"),
        ("sbox circuit present --gates none.json", "cannot read none.json"),
        ("sbox circuit present --minimize instructions --registers 4", "at least 5 registers"),
        ("sbox circuit present --minimize instructions --gates ulbc", "instructions are made"),
        ("sbox circuit present --registers 5", "with registers"),
        ("sbox circuit drygascon256", "up to 8 bits"),
        ("sbox circuit des-s1 --inverse", "not a permutation"),
        ("sbox circuit present -o circuit.doc", "give --format"),
        ("search xor-program 011;10", "row 1 has 2 entries"),
        ("search xor-program 0,1;#N/A,1", "is no number"),
        ("search xor-program 0,,1;1,,1", "an empty entry"),
        ("search xor-program 2,3;1,2", "--modulus"),
        ("search xor-program " + "1" * 257, "up to 256"),
        ("search xor-program matrix.txt", "cannot read"),
    ],
)
def test_bad_input(refused, arguments, words):
    assert words in refused(*arguments.split())


@pytest.mark.parametrize(
    "content",
    ["", "[]", "[" * 9999, '{"gates": 1, "outputs": 2}', '{"gates": [[]], "outputs": ["x0"]}']
    + [f'{{"nand": {{"area": {value}}}}}' for value in ("0", "NaN", "1e999", '"1"', "9" * 999)],
)
def test_bad_json(refused, tmp_path, content):
    (tmp_path / "bad.json").write_text(content)
    refused("search", "measure", tmp_path / "bad.json")
    refused("sbox", "circuit", "present", "--gates", tmp_path / "bad.json")
