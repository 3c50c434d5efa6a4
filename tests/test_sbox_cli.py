"""The `sbox` commands."""

import csv
import io
import sys
from xml.etree import ElementTree

import cipherwright as cw
import pytest

NASTY = "=1+$x_{&}<b>\\"


@pytest.fixture
def named(tmp_path):
    (path := tmp_path / "named.json").write_text(
        '{"name": "%s", "table": "c56b90ad3ef84712"}' % NASTY.replace("\\", "\\\\")
    )
    return path


def test_show_says_how_it_read_standard_input(run, monkeypatch):
    monkeypatch.setattr(
        sys,
        "stdin",
        io.TextIOWrapper(io.BytesIO("c 5 6 b 9 0 a d 3 e f 8 4 7 1 2".encode("utf-16"))),
    )
    shown = run("sbox", "show", "-", "--json").json
    assert (shown["read_as"], shown["differential_branch_number"]) == ("a list, hex", 3)


@pytest.mark.parametrize("spec", ["0,1", "0,0", "0,1,2,7", "des-s1", "wage", "drygascon256"])
def test_every_shape_is_shown(run, spec):
    assert "differential uniformity" in run("sbox", "show", spec).out
    assert (
        "Rows: input mask a"
        in run("sbox", "table", spec, "--kind", "LAT", "--format", "heatmap").out
    )


def test_table_formats(run):
    lat = cw.sbox("present").lat().tolist()
    document = run("sbox", "table", "present", "--kind", "lat", "--json").json
    assert (document["table"], document["rows"]) == (lat, "input mask a")
    _, *rows = csv.reader(
        run("sbox", "table", "present", "--kind", "lat", "--format", "csv").out.splitlines()
    )
    assert [list(map(int, row[1:])) for row in rows] == lat
    assert "$-4$" in run("sbox", "table", "present", "--kind", "lat", "--format", "latex").out
    assert run("sbox", "table", "aes", "--spectrum", "--json").json["spectrum"] == [
        [0, 32895],
        [2, 32130],
        [4, 255],
    ]


def test_names_stay_text(run, named, tmp_path):
    assert (
        next(csv.reader(run("sbox", "compare", named, "--format", "csv").out.splitlines()))[1]
        == f"'{NASTY}"
    )
    escaped = r"=1+\$x\_\{\&\}\textless{}b\textgreater{}\textbackslash{}"
    assert escaped in run("sbox", "compare", named, "--format", "latex").out
    assert run("sbox", "table", named, "-o", tmp_path / "ddt.svg").status == 0
    assert ElementTree.parse(tmp_path / "ddt.svg").getroot().tag.endswith("svg")


def test_files_are_not_overwritten_unasked(run, refused, tmp_path):
    (path := tmp_path / "ddt.png").write_text("mine")
    assert "--force" in refused("sbox", "table", "pipo", "-o", path)
    assert path.read_text() == "mine"
    assert run("sbox", "table", "pipo", "-o", path, "--force").status == 0
    assert path.read_bytes().startswith(b"\x89PNG")
    assert [entry.name for entry in tmp_path.iterdir()] == ["ddt.png"]


def test_equivalent(run):
    found = run("sbox", "equivalent", "aes", "camellia", "--json").json
    a, b = (cw.SBox(found[key]["table"]) for key in ("input_map", "output_map"))
    assert b @ cw.sbox("aes") @ a == cw.sbox("camellia")
    different = run("sbox", "equivalent", "present", "gift", "--json")
    assert (different.status, different.json["equivalent"]) == (0, False)
    least = run("sbox", "equivalent", "present", "--json").json["representative"]
    assert cw.SBox(least).equivalence(cw.sbox("present"))


def test_model_files(run):
    lines = run("sbox", "model", "present", "--weights").out.splitlines()
    _, _, variables, count = next(line for line in lines if line.startswith("p ")).split()
    clauses = [list(map(int, line.split()))[:-1] for line in lines if line[0] not in "cp"]
    assert (int(variables), len(clauses)) == (10, int(count))
    assert clauses == cw.sbox("present").model(weights=True).clauses
    lp = run("sbox", "model", "present", "--weights", "--format", "lp").out
    assert " weight: 2 p1 + 1 p2\nSubject To\n c1: " in lp


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("show present --output-bits 3", "entry 0 is 12, which does not fit 3 output bits"),
        ("show present --output-bits 17", "from 1 to 16"),
        ("show present --modulus 11b", "has degree 8, not 4"),
        ("show present --modulus 11", "not irreducible"),
        ("table des-s1 --kind bct", "there is no BCT"),
        ("table present --format png", "needs -o"),
        ("table present -o out.docx", "give --format"),
        ("model drygascon256", "at most 16"),
        ("equivalent present --kind permutation-xor", "must be 'affine' or 'linear'"),
    ],
)
def test_bad_input(refused, command, message):
    assert message in refused("sbox", *command.split())
