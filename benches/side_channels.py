"""The t-test beside SCALib's if that is installed, and the verifier. All on one thread."""

import os
import time
import timeit
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import cipherwright as cw
import numpy as np

os.environ["SCALIB_NUM_THREADS"] = "1"
RNG = np.random.default_rng(1)
TRACES = RNG.integers(0, 256, (20_000, 1000), np.int16)
LABELS = RNG.integers(0, 2, len(TRACES), np.uint16)


def ours(orders: int) -> None:
    cw.ttest(TRACES, labels=LABELS, order=orders, threads=1)


def scalib(orders: int) -> None:
    test = import_module("scalib.metrics").Ttest(d=orders)
    test.fit_u(TRACES, LABELS)
    test.get_ttest()


for orders in (1, 2, 3):
    for contender in [ours, scalib] if find_spec("scalib") else [ours]:
        seconds = min(timeit.repeat(partial(contender, orders), number=1, repeat=15))
        rate = TRACES.size / seconds / 1e6
        print(f"t-test to order {orders}, {contender.__name__}: {rate:,.0f} million samples/s")

for gadget, shares, claim in [("isw", 5, "sni"), ("isw", 6, "sni"), ("dom", 7, "ni")]:
    start = time.perf_counter()
    status = cw.verify(gadget, shares=shares, properties=claim, threads=1).status
    print(f"{gadget}, {shares} shares, {claim}: {status} in {time.perf_counter() - start:.2f} s")
