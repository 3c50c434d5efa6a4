"""A printed figure, how to recompute it, and the verdict."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from cipherwright._errors import MissingTool
from cipherwright._work import Budget

T = TypeVar("T")
Compute = Callable[[Budget], Any]

VERDICTS = ("matches", "erratum", "comparable", "skipped", "differs")
NEEDS_FULL = "needs --full"


class Unfinished(Exception):
    """A search ran out of time. That depends on the machine, and says nothing of the paper."""


class Erratum(NamedTuple):
    """What a paper should have printed, and the reason or the witness."""

    correct: Any
    evidence: str | Callable[[Budget], str]


class Claim(NamedTuple):
    """One row of `reproduce`."""

    # It starts with its place in the paper, such as "Table 4" or "Section 3.1".
    item: str
    printed: Any
    # Or, for a figure that cannot be computed here, what it would need.
    compute: Compute | str
    # How far a fraction may be from the printed one: by default, not at all.
    within: float = 1e-6
    # Takes more than a second or two.
    slow: bool = False
    erratum: Erratum | None = None
    # For a printed bound or best-found figure: proved "higher" or "lower" ones confirm it too.
    better: str | None = None
    # Why the figure need not be the same.
    comparable: str | None = None
    # What a reader should know of a figure that matches.
    note: str = ""

    def _agrees(self, computed: Any, expected: Any, better: str | None = None) -> bool:
        if computed is None:
            return False
        if isinstance(expected, list):
            pairs = zip(computed, expected, strict=False)
            return len(computed) == len(expected) and all(self._agrees(*p, better) for p in pairs)
        if better and (computed > expected if better == "higher" else computed < expected):
            return True
        if isinstance(computed, float) and isinstance(expected, int | float):
            return abs(computed - expected) <= self.within
        return bool(computed == expected)

    def _judge(self, computed: Any, budget: Budget) -> dict[str, str]:
        if self._agrees(computed, self.printed):
            return {"verdict": "matches", "note": self.note}
        if self._agrees(computed, self.printed, self.better):
            return {"verdict": "matches", "note": f"ours is {self.better}, which confirms it"}
        if self.comparable and computed is not None:
            return {"verdict": "comparable", "note": self.comparable}
        if self.erratum and self._agrees(computed, self.erratum.correct):
            shown = self.erratum.evidence
            evidence = shown if isinstance(shown, str) else shown(budget)
            return {"verdict": "erratum", "note": evidence}
        return {"verdict": "differs", "note": ""}

    def check(self, budget: Budget, full: bool) -> dict[str, Any]:
        row = {"item": self.item, "printed": self.printed, "computed": None, "verdict": "skipped"}
        if isinstance(self.compute, str):
            return row | {"note": f"needs {self.compute}"}
        if self.slow and not full:
            return row | {"note": NEEDS_FULL}
        try:
            computed = self.compute(budget)
            return row | {"computed": computed} | self._judge(computed, budget)
        except MissingTool as cause:
            return row | {"note": str(cause)}
        except Unfinished as cause:
            return row | {"note": f"unfinished: {cause}; needs a faster or quieter machine"}
        except Exception:
            # An engine that Ctrl-C stopped returns too little to compute with.
            if budget.interrupted:
                raise KeyboardInterrupt from None
            raise


def patiently(
    budget: Budget, first: float, most: float, attempt: Callable[[Budget], T | None]
) -> T:
    """The answer of a search that never ends by itself. Its time doubles while it gives None."""
    seconds = first
    while seconds <= most and not budget.interrupted:
        part = Budget(seconds, budget.threads)
        answer = attempt(part)
        budget.interrupted |= part.interrupted
        if answer is not None:
            return answer
        seconds *= 2
    raise Unfinished(f"not reached in {seconds / 2:g} s")
