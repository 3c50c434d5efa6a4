"""What `verify` and `leakage` need of generated software."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from cipherwright import _native
from cipherwright._errors import InputError
from cipherwright._implement.request import Request
from cipherwright._leakage.campaign import Campaign, Simulation
from cipherwright._leakage.subject import Subject
from cipherwright._sbox.described import used_by
from cipherwright._sbox.sbox import SBox
from cipherwright._software.function import Function, primary


def _subject(request: Request, box: SBox, title: str, claims: tuple[str, ...]) -> Subject:
    wired = Function(replace(request, design=box), box).code.gadget()
    order = 1 if request.threshold else None
    return Subject(title, wired["gadget"], wired["names"], claims, order=order, table=box)


def verify(request: Request) -> list[Subject]:
    """The instructions of the AND gadget, and of each S-box, with every change of a register."""
    design, subjects = request.design, []
    if isinstance(design, SBox):
        boxes = [design]
    else:
        request = replace(request, form="sliced" if request.threshold else request.form)
        # What cannot be generated has nothing to verify, whatever its parts.
        primary(request, thorough=False)
        boxes = used_by(design)
    if not request.threshold:
        subjects.append(
            _subject(request, SBox([0, 0, 0, 1], output_bits=1), "AND", ("correctness", "sni"))
        )
    # A masked S-box has too many random bits to count its results, but its gadget has not.
    claims = ("correctness", "uniformity", "probing") if request.threshold else ("probing",)
    return subjects + [_subject(request, box, box.name or "S-box", claims) for box in boxes]


def leakage(request: Request, campaign: Campaign) -> Simulation:
    if request.target == "c":
        raise InputError("what C leaks depends on its compiler; simulate avr or a Cortex-M")
    code = primary(request).code
    lines: list[int] = []

    def simulate(options: dict[str, Any], control: _native.Control) -> dict[str, Any]:
        outcome, lines[:] = code.leakage(options, control)
        return outcome

    def blame(point: int) -> str:
        return "; ".join(map(code.describe, lines[: point + 1][-_native.WINDOW :]))

    observes = (
        f"Hamming {campaign.model} on the registers and the memory bus, "
        f"summed over {_native.WINDOW} instructions"
    )
    return Simulation(campaign.run(simulate), blame, "instruction", observes)
