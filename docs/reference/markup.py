"""Help texts and docstrings as Markdown."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence


def prose(text: str) -> str:
    """One line, in which only the backticks are markup."""
    parts = " ".join(text.split()).split("`")
    parts[::2] = [re.sub(r"[*<~\\]", r"\\\g<0>", part) for part in parts[::2]]
    return "`".join(parts)


def paragraphs(docstring: str) -> Iterator[str]:
    for paragraph in filter(None, inspect.cleandoc(docstring).split("\n\n")):
        # The first line of a docstring sets no margin, so an example may have lost its indent.
        is_example = paragraph.startswith(" ") or re.search(r"\S  +\S", paragraph)
        yield f"```text\n{textwrap.dedent(paragraph)}\n```" if is_example else prose(paragraph)


def cell(text: str, code: bool = False) -> str:
    return (f"`{text}`" if code else prose(text)).replace("|", r"\|")


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]])
