"""`ttest`: the fixed-against-random test on traces that a user brings."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from cipherwright import _native
from cipherwright._checks import integer
from cipherwright._errors import InputError
from cipherwright._files import read_text
from cipherwright._leakage.result import Leakage
from cipherwright._leakage.saving import labels_beside
from cipherwright._work import Budget

if TYPE_CHECKING:
    from cipherwright._leakage.traces import Array, Traces

CAVEAT = "The test looks at one point at a time. Passing it does not prove that nothing leaks."


def _labels(source: object, traces: Traces) -> Array:
    from cipherwright._leakage.traces import mapped, numbers

    name = "the labels"
    if isinstance(source, str | os.PathLike):
        name = os.fsdecode(source)
        if name.lower().endswith(".npy"):
            source = mapped(name)
        else:
            words = re.findall(r"[^\s,;\"']+", read_text(name))
            # A spreadsheet's column has a heading.
            heading = len(words) == traces.count + 1 and words[0][:1].isalpha()
            try:
                source = [float(word) for word in words[heading:]]
            except ValueError:
                raise InputError(f"{name} must hold a 0 or a 1 for each trace") from None
    labels = numbers(source, name)
    if labels.size != traces.count or labels.size not in labels.shape:
        raise InputError(
            f"there are {traces.count:,} traces, but the shape of {name} is {labels.shape}"
        )
    return labels.reshape(-1)


def _labelled(traces: Traces, labels: object, byte: int | None) -> Iterator[tuple[Array, Array]]:
    if labels is None and byte is None:
        if traces.data_bytes == 1:
            byte = 0
        elif traces.path and os.path.exists(labels_beside(traces.path)):
            labels = labels_beside(traces.path)
        else:
            byte_too = ", the label's byte in each trace's data" * bool(traces.data_bytes)
            raise InputError(f"give the labels{byte_too}, or the random traces as a second set")
    if byte is not None:
        if not traces.data_bytes:
            raise InputError(f"there is no data to hold labels in {traces.name}")
        byte = integer(byte, "the label's byte", 0, traces.data_bytes - 1)
    listed, first = None if labels is None else _labels(labels, traces), 0
    for samples, data in traces.batches():
        if listed is not None:
            own = listed[first : first + len(samples)]
        elif data is not None:
            own = data[:, byte]
        if (wrong := ((own != 0) & (own != 1)).nonzero()[0]).size:
            i = wrong[0]
            raise InputError(f"trace {first + i} has the label {own[i]}; labels are 0 and 1")
        yield samples, own.astype("u1")
        first += len(samples)


def _two_sets(fixed: Traces, random: Traces) -> Iterator[tuple[Array, Array]]:
    """In turn, so that both are there if the time runs out."""
    from itertools import zip_longest

    import numpy as np

    for pair in zip_longest(fixed.batches(), random.batches()):
        for label, batch in enumerate(pair):
            if batch is not None:
                yield batch[0], np.full(len(batch[0]), label, np.uint8)


def ttest(
    traces: Any,
    random: Any = None,
    /,
    *,
    labels: Any = None,
    label_byte: int | None = None,
    order: int = 3,
    time_limit: float = math.inf,
    threads: int | None = None,
) -> Leakage:
    """The t-tests of orders 1 to `order` on arrays, or on `.npy` or `.trs` files of any size.

    Give the fixed and the random traces, or all traces with `labels` (0 for fixed, 1 for random).
    In a `.trs` file the label may be the byte `label_byte` of each trace's data.
    """
    from cipherwright._leakage.traces import Traces

    budget, orders = Budget(time_limit, threads), integer(order, "the order", 1, 3)
    if sum(given is not None for given in (random, labels, label_byte)) > 1:
        raise InputError("give only one of a second set of traces, the labels and the label's byte")
    sets = [Traces(source) for source in ([traces] if random is None else [traces, random])]
    if sets[0].points != sets[-1].points:
        raise InputError(f"the traces have {sets[0].points:,} and {sets[-1].points:,} points")
    test, total = _native.TTest(sets[0].points, orders), sum(each.count for each in sets)
    batches = _labelled(sets[0], labels, label_byte) if random is None else _two_sets(*sets)

    def work(control: _native.Control) -> dict[str, Any]:
        for i, (samples, classes) in enumerate(batches):
            if i > 1 and control.expired():
                break
            test.add(samples, classes, budget.threads)
        return test.outcome()

    outcome = budget.run("t-test", work)
    facts = {
        "design": " against ".join(each.path or "array" for each in sets),
        "unit": "point",
        "caveat": CAVEAT,
        "complete": sum(outcome["traces"]) == total,
        "interrupted": budget.interrupted,
    }
    return Leakage(outcome, facts, orders)
