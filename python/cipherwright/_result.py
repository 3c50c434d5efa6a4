"""`Result`: what the classes that hold a command's document share."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from cipherwright._report import markup, notebook

if TYPE_CHECKING:
    from rich.console import RenderableType


class Result(Mapping[str, Any]):
    """A document that can be read like the dictionaries which the other functions return."""

    _data: dict[str, Any]

    def __getitem__(self, key: str) -> Any:
        return copy.deepcopy(self._data[key])

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def __len__(self) -> int:
        return len(self._data)

    def to_dict(self) -> dict[str, Any]:
        """The document that the command prints with `--json`, as a dictionary of its own."""
        return copy.deepcopy(self._data)

    def _parts(self) -> Iterator[RenderableType]:
        return notebook.tables(self._data)

    def _repr_html_(self) -> str:
        return markup.html(self._parts())
