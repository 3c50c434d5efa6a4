"""What the report leads with: the proofs, the weakest point, the cost, and designs side by side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from cipherwright._attacks.common import applies
from cipherwright._attacks.impossible import NOUNS
from cipherwright._attacks.margin import CUT_SHORT
from cipherwright._report import text
from cipherwright._report.gathering import NO_TIME
from cipherwright._report.job import Data, Parts
from cipherwright._report.sections import SECTIONS, cost, trails
from cipherwright._trails.query import UNITS

HEADINGS = {"proved": "Proved", "weakest": "Weakest", "cost": "Cost", "open": "Open"}

_MOST_BREAKS = 3


def _rounds(count: int) -> str:
    return text.counted(count, "round")


def _trail_bounds(data: Data) -> Iterator[str]:
    for kind, unit in UNITS.items():
        last = data[kind]["rounds"][-1]
        if most := trails.crossing(data, kind)[1]:
            reach, weight = f"From {_rounds(most)} on", str(data["block_bits"])
        elif last["lower_bound"]:
            reach, weight = f"Over {_rounds(last['rounds'])}", text.at_least(last["lower_bound"])
        else:
            continue
        yield f"{reach}, every {kind} trail weighs at least {weight} ({unit})."


def _proved(report: Data) -> Iterator[str]:
    if applies(data := report["diffusion"]) and data["best"]:
        when = "after" if data["status"] == "optimal" else "within"
        yield f"Full diffusion {when} {_rounds(data['best'])}."
    if applies(report["trails"]):
        yield from _trail_bounds(report["trails"])
    searches = {noun: report["impossible"].get(kind) for kind, noun in NOUNS.items()}
    ends = [
        f"no {noun} of {_rounds(data['none_at'])}"
        for noun, data in (searches | {"integral": report["integral"]}).items()
        if data and data.get("none_at")
    ]
    if ends:
        yield f"In their models: {', '.join(ends)}."
    if ends or applies(report["trails"]):
        yield "Bounds on attacks assume a single key and independent round keys."


def breaks(report: Data) -> list[str]:
    """What holds over all rounds."""
    found = [] if report["structure"]["inverse_found"] else ["No inverse was found."]
    return found + [
        f"{section.title}: {line.rstrip('.:')}."
        for key, section in SECTIONS.items()
        if key != "margin" and applies(report[key])
        for line in text.warnings(section.render(report[key]))
    ]


def _furthest(margin: Data) -> str:
    def reach(row: Data) -> tuple[int, float]:
        way, length = row["key_recovery"], row["distinguisher"] or 0
        return (way["rounds"], -way["time"]) if way and way["rounds"] > length else (length, 0)

    row = max(margin["attacks"], key=reach)
    (rounds, time), way = reach(row), row["key_recovery"]
    attack = row["attack"].replace("_", "-")
    article = "an" if attack[0] == "i" else "a"
    found = f"{article} {attack} {'key recovery' if time else 'distinguisher'}"
    costs = f"2^{way['data']:.1f} data and 2^{way['time']:.1f} time, " if time else ""
    reached = f"{rounds} of {_rounds(margin['all_rounds'])}"
    return f"The furthest attack found, {found}, reaches {reached} ({costs}estimated)."


def _weakest(report: Data) -> Iterator[str]:
    found = breaks(report)
    yield from found[:_MOST_BREAKS]
    if len(found) > _MOST_BREAKS:
        yield f"The sections below show {len(found) - _MOST_BREAKS} more over all rounds."
    elif applies(report["margin"]) and report["margin"]["attacked"]:
        yield _furthest(report["margin"])
    elif not found:
        yield "No attack was found, which says nothing while the searches are unfinished."


def _cost(report: Data) -> Iterator[str]:
    rows = cost.measured(report["cost"]) if applies(report["cost"]) else {}
    for target, title in (("avr", "AVR"), ("cortex-m3", "Cortex-M3")):
        if row := rows.get(target):
            figures = f"{row['cycles']:,} cycles a block in {row['flash_bytes']:,} bytes"
            masked = report["masking"].get("results", [{}])[0].get("cycles")
            more = f"; {masked:,} cycles with 2 shares" if masked and target == "avr" else ""
            yield f"{title}: {figures}{more} ({row['status']}, untuned)."
    if row := rows.get("verilog"):
        clocks = text.counted(row["cycles"], "clock")
        yield f"Hardware: {row['gate_equivalents']:,.0f} GE and {clocks} (measured, untuned)."


def _is_late(data: object) -> bool:
    """Whether some part of it was skipped for want of time."""
    if isinstance(data, dict):
        late = data.get("reason") in (NO_TIME, "interrupted")
        return late or any(map(_is_late, data.values()))
    return isinstance(data, list) and len(data) < 10 and any(map(_is_late, data))


def _open(report: Data) -> Iterator[str]:
    def is_open(key: str, data: Data) -> bool:
        if key == "trails" and applies(data):
            crossings = [trails.crossing(data, kind) for kind in UNITS]
            rounds = len(data["linear"]["rounds"])
            return any(least != most and least <= rounds for least, most in crossings)
        searches = {"impossible": [data.get(kind, {}) for kind in NOUNS], "integral": [data]}
        if key in ("boomerang", "differential_linear") and applies(data):
            # They end with the first that is of no use.
            lengths = [row["rounds"] for row in data["rounds"]]
            return bool(max(lengths, default=0) == (data["best"] or 0) < data["all_rounds"])
        if key == "margin" and data.get("note") == CUT_SHORT:
            return True
        return _is_late(data) or any(s.get("status") == "bounded" for s in searches.get(key, []))

    if late := [key.replace("_", "-") for key in SECTIONS if is_open(key, report[key])]:
        yield f"More time may add to: {', '.join(late)}."


def of(report: Data) -> dict[str, list[str]]:
    """The sentences under each heading."""
    parts = _proved, _weakest, _cost, _open
    return {key: list(part(report)) for key, part in zip(HEADINGS, parts, strict=True)}


def render(report: Data) -> Parts:
    rows = [
        (heading, "\n".join(lines))
        for key, heading in HEADINGS.items()
        if (lines := report["summary"][key])
    ]
    yield text.table(None, rows)


def facts(key: str, data: Data) -> dict[str, str]:
    return SECTIONS[key].facts(data) if applies(data) else {}


def side_by_side(reports: Sequence[Data]) -> Parts:
    rows = []
    for key in SECTIONS:
        columns = [facts(key, report[key]) for report in reports]
        for label in dict.fromkeys(label for column in columns for label in column):
            rows.append([label, *(column.get(label, "-") for column in columns)])
    header = ["", *(report["cipher"] for report in reports)]
    yield text.table(header, rows, numeric=range(1, len(header)))
    yield text.line(
        "Lengths are in rounds. Costs are measured, untuned. Other unmarked rows are proved."
    )
