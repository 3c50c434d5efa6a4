"""The best differential and linear trails."""

from __future__ import annotations

from functools import partial

from cipherwright._cipher import Cipher
from cipherwright._report import text
from cipherwright._report.job import Basis, Data, Job, Parts, Section, Task
from cipherwright._trails.query import UNITS, Query
from cipherwright._trails.result import ENGINE_NAMES, figure
from cipherwright._trails.search import bounds
from cipherwright._work import Budget


def _search(kind: str, design: Cipher, budget: Budget, known: list[Data] | None = None) -> Data:
    query, block = Query(design, kind), design.block_bits
    # Beyond the block size, one trail needs more data than there is.
    rows = bounds(query, budget, enough=block, known=known)
    facts = {"block_bits": block, "described_rounds": design.rounds, "model": query.model}
    return {**facts, kind: {"unit": query.unit, "rounds": rows}}


def _resumed(kind: str, job: Job) -> Data:
    data = _search(kind, job.cipher, job.budget, job.memory.load(name := f"trails {kind}") or [])
    job.memory.store(name, [row.pop("progress") for row in data[kind]["rounds"]])
    return data


def find(design: Cipher, budget: Budget) -> Data:
    """One kind after the other, from nothing."""
    with budget.part(budget.left() / 2):
        first = _search("differential", design, budget)
    return first | _search("linear", design, budget)


def _is_open(data: Data) -> bool:
    rows = (row for kind in UNITS if kind in data for row in data[kind]["rounds"])
    return any(row["status"] == "bounded" for row in rows)


def crossing(data: Data, kind: str) -> tuple[int, int | None]:
    """The fewest and the most rounds that it may take until every trail weighs a block."""
    rows, block = data[kind]["rounds"], data["block_bits"] - 1e-9

    def after_last(key: str) -> int:
        light = (row["rounds"] for row in rows if row[key] is not None and row[key] < block)
        return int(max(light, default=0)) + 1

    most = after_last("lower_bound")
    return after_last("best"), most if most <= len(rows) else None


def guarantee(kind: str, rounds: int, weight: object) -> str:
    """It speaks of the first rounds, as later ones may be different."""
    first = "round" if rounds == 1 else f"{rounds} rounds"
    return f"Every {kind} trail through the first {first} weighs at least {weight}"


def render(data: Data) -> Parts:
    both = [data[kind]["rounds"] for kind in UNITS]
    block = data["block_bits"]
    # Up to the first open round, or as far as the bounds still rise towards the block size.
    telling = [
        row
        for rows in both
        for row in rows
        if row["status"] == "optimal"
        or (row["engine"] == "patterns" and row["lower_bound"] < block)
    ]
    proved = max((row["rounds"] for row in telling), default=0)
    shown = [
        [first["rounds"], figure(first), first["status"], figure(second), second["status"]]
        for first, second in zip(*both, strict=True)
        if first["rounds"] <= proved + 1 or first is both[0][-1]
    ]
    header = [
        "rounds",
        *(title for kind in UNITS for title in (f"{kind}\n{UNITS[kind]}", "status")),
    ]
    yield text.table(header, shown, numeric=(0, 1, 3))
    for kind, rows in zip(UNITS, both, strict=True):
        least, most = crossing(data, kind)
        if most:
            yield text.line(f"{guarantee(kind, most, block)} (proved).")
        elif least > len(rows):
            weight = text.number(rows[-1]["best"])
            warning = f"A {kind} trail over all {len(rows)} rounds weighs only {weight}"
            yield text.line(f"{warning}, less than the {block}-bit block.", text.WARNING)
        else:
            yield text.line(f"No number of rounds is proved to bring {kind} trails to {block}.")
    if len(both[0]) != data["described_rounds"]:
        described = text.counted(data["described_rounds"], "round")
        yield text.line(
            f"Trails count S-box layers or marked rounds, not the {described} declared."
        )
    engines = dict.fromkeys(ENGINE_NAMES[row["engine"]] for rows in both for row in rows)
    yield text.line(f"Model: {data['model']}; single trails, which may cluster.")
    yield text.line(f"Bounds by {' and '.join(engines)}.")


def _facts(data: Data) -> dict[str, str]:
    return {
        f"rounds until {kind} trails weigh a block": text.span(*crossing(data, kind))
        for kind in UNITS
    }


def _basis(data: Data, _: Cipher, name: str) -> Basis:
    commands: list[list[object]] = [
        [
            "trail",
            name,
            "--kind",
            kind,
            "--rounds",
            crossing(data, kind)[1] or len(data[kind]["rounds"]),
        ]
        for kind in UNITS
    ]
    return Basis(
        "given in each row", f"{data['model']}; single trails, which may cluster", commands
    )


# A first look comes before all else, and the search goes on when the others have had their turn.
_TASKS = tuple(
    Task(partial(_resumed, kind), 3, 0.03, is_open=_is_open, again=20, instant=True)
    for kind in UNITS
)
SECTION = Section("Best trails", _TASKS, render, _facts, _basis)
