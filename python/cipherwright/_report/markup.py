"""The lines and tables of `text` as HTML and LaTeX. Everything in them stays text."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from cipherwright._report.export import as_latex
from cipherwright._report.text import WARNING

if TYPE_CHECKING:
    from rich.console import RenderableType


class _Table(NamedTuple):
    header: list[str] | None
    rows: list[list[str]]
    numeric: list[bool]


def _table(part: RenderableType) -> _Table | None:
    from rich.table import Table

    if not isinstance(part, Table):
        return None
    header = [str(column.header) for column in part.columns] if part.show_header else None
    rows = zip(*(map(str, column.cells) for column in part.columns), strict=True)
    return _Table(header, list(map(list, rows)), [c.justify == "right" for c in part.columns])


def _html(part: RenderableType) -> str:
    if (table := _table(part)) is None:
        said, style = escape(str(part).strip("\n")), getattr(part, "style", "")
        if said.startswith("  "):
            return f"<p><code>{said.strip()}</code></p>"
        if style == WARNING:
            return f'<p style="color:#c0262d;font-weight:600">{said}</p>'
        return f"<p><b>{said}</b></p>" if style else said and f"<p>{said}</p>"

    def row(tag: str, cells: list[str]) -> str:
        # Styles are inline, as a notebook has no sheet of ours.
        starts = (f'<{tag} style="text-align:{"right" if n else "left"}">' for n in table.numeric)
        texts = (escape(cell).replace("\n", "<br>") for cell in cells)
        return f"<tr>{''.join(f'{a}{b}</{tag}>' for a, b in zip(starts, texts, strict=True))}</tr>"

    head = f"<thead>{row('th', table.header)}</thead>" if table.header else ""
    body = "\n".join(row("td", cells) for cells in table.rows)
    return f'<div style="overflow-x:auto"><table>{head}<tbody>\n{body}\n</tbody></table></div>'


def html(parts: Iterable[RenderableType]) -> str:
    return "\n".join(map(_html, parts))


def latex(parts: Iterable[RenderableType]) -> list[str]:
    """A `tabular` for each table."""
    tables = (table for table in map(_table, parts) if table)
    return [as_latex(table.header or [""] * len(table.numeric), table.rows) for table in tables]
