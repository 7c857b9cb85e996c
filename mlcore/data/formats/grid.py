"""Rows of cells as they are written in a CSV file or a sheet, with no header yet."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Row = tuple[int, list[str]]
"""A row's number in its file, and its cells."""


class Grid(NamedTuple):
    """Rows that were cut or filled up to one width. They stay in Arrow, for speed."""

    cells: pa.Table
    """Of strings. The columns are named as Arrow names them, so that grids can be joined."""
    lines: NDArray[np.intp]
    """Each row's number in its file. Shape (n_rows,)."""
    widths: NDArray[np.intp]
    """How many cells each row had, without blank ones past the grid's width. An empty line has 0.
    Shape (n_rows,)."""

    @classmethod
    def of_rows(cls, rows: Sequence[Row], width: int) -> "Grid":
        fitted = [cells[:width] + [""] * (width - len(cells)) for _, cells in rows]
        columns = zip(*fitted, strict=True) if rows else [()] * width
        return cls(
            cells=arrow_table([pa.array(column, pa.string()) for column in columns]),
            lines=np.array([number for number, _ in rows], np.intp),
            widths=np.array([_width(cells, width) for _, cells in rows], np.intp),
        )

    @classmethod
    def joined(cls, grids: Sequence["Grid"]) -> "Grid":
        if len(grids) == 1:
            return grids[0]
        return cls(
            cells=pa.concat_tables([grid.cells for grid in grids]),
            lines=np.concatenate([grid.lines for grid in grids]),
            widths=np.concatenate([grid.widths for grid in grids]),
        )

    @property
    def n_rows(self) -> int:
        return len(self.lines)

    def only(self, is_kept: NDArray[np.bool_]) -> "Grid":
        """Keep the marked rows. The marks have shape (n_rows,)."""
        if is_kept.all():
            return self
        n_kept = np.count_nonzero(is_kept)
        # Mostly the last rows go, and a slice copies nothing.
        cells = self.cells[:n_kept] if is_kept[:n_kept].all() else self.cells.filter(is_kept)
        return Grid(cells, self.lines[is_kept], self.widths[is_kept])

    def rows(self, places: NDArray[np.intp]) -> list[Row]:
        """Return a few rows, with no more cells than they had."""
        columns = [column.to_pylist() for column in self.cells.take(places).columns]
        return [
            (int(self.lines[place]), list(cells[: self.widths[place]]))
            for place, cells in zip(places, zip(*columns, strict=True), strict=True)
        ]


def arrow_table(columns: Sequence[pa.Array | pa.ChunkedArray]) -> pa.Table:
    return pa.table(columns, names=[f"f{place}" for place in range(len(columns))])


def _width(cells: list[str], grid_width: int) -> int:
    if len(cells) == 1 and not cells[0].strip():
        return 0
    return len(cells) if "".join(cells[grid_width:]).strip() else min(len(cells), grid_width)
