"""A chart's numbers as a tidy table: a row for each point or cell, with whole names.

The columns are `panel` and `series`, where the chart has such, and then the titles of its axes.
A trace's `meta` can say otherwise:

- `{"decorative": True}` leaves out a trace that shows no data, such as a diagonal.
- `{"columns": {title: values}}` gives the numbers of a trace whose places are not its numbers, or
  whose axes have no titles. `values` is a list with an entry for each row, or one value for all.
  Text in it is plain, and not escaped.
"""

import csv
import io
import re
from collections.abc import Sequence
from itertools import repeat
from typing import Any

from mlcore.support.safe_csv import as_text
from pages.ui.safe_text import SOFT_BREAK, plain_text

# File systems allow 255 bytes, and a character may take four.
_LONGEST_FILE_NAME = 60

TableColumns = dict[str, Any]
"""By title: a list with an entry for each row, or one value for all rows."""


def to_csv(chart: dict[str, Any]) -> str:
    """Write the table. A live chart does so at each tick, for which pandas is too slow."""
    traces = [trace for trace in chart["data"] if not trace.get("meta", {}).get("decorative")]
    blocks = [_columns(trace, chart["layout"]) for trace in traces]
    titles = list(dict.fromkeys(title for block in blocks for title in block))
    titles.sort(key=lambda title: title not in ("panel", "series"))
    written = io.StringIO()
    writer = csv.writer(written)
    writer.writerow(map(as_text, titles))
    for block in blocks:
        n_rows = max((len(cells) for cells in block.values() if isinstance(cells, list)), default=1)
        writer.writerows(zip(*(_cells(block.get(title), n_rows) for title in titles), strict=False))
    return written.getvalue()


def file_name(chart: dict[str, Any]) -> str:
    """Name a saved chart after its title, its first heading or its axes. It may be empty."""
    layout = chart["layout"]
    axes = [_title_of(layout.get(axis, {})) for axis in ("yaxis", "xaxis")]
    names = [
        layout["meta"].get("file_name"),
        _title_of(layout),
        *_headings(layout),
        " by ".join(filter(None, axes)),
    ]
    words = re.findall(r"\w+", next(filter(None, names), "").lower())
    return "-".join(words)[:_LONGEST_FILE_NAME].rstrip("-")


def _title_of(part: dict[str, Any]) -> str:
    """Return the title of a layout, an axis or a colour bar as plain text. It may be empty."""
    title = part.get("title", "")
    return plain_text(title if isinstance(title, str) else title.get("text", ""))


def _headings(layout: dict[str, Any]) -> list[str]:
    """Return the titles that `live_chart.heading` gave the panels, in order."""
    texts = (note["text"].replace(SOFT_BREAK, "") for note in layout.get("annotations", ()))
    return [plain_text(text.split("<br>")[0]) for text in texts if text.startswith("<b>")]


def _cells(values: Any, n_rows: int) -> Any:
    if isinstance(values, list):
        return map(_cell, values)
    return repeat(_cell(values), n_rows)


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return as_text(value)
    return value if value == value else None  # Only NaN differs from itself.


def _columns(trace: dict[str, Any], layout: dict[str, Any]) -> TableColumns:
    """Return one trace's part of the table."""
    columns: TableColumns = {}
    panels = _headings(layout)
    place = int(trace.get("xaxis", "x")[1:] or 1) - 1  # The panels' axes are "x", "x2" and so on.
    if len(panels) > 1 and place < len(panels):
        columns["panel"] = panels[place]
    if given := trace.get("meta", {}).get("columns"):
        return columns | given
    if name := trace.get("name"):
        columns["series"] = plain_text(name)
    if trace.get("type") == "heatmap":
        return columns | _columns_of_heat_map(trace, layout)
    return columns | _columns_of_points(trace, layout)


def _columns_of_points(trace: dict[str, Any], layout: dict[str, Any]) -> TableColumns:
    columns = {}
    n_points = max(len(trace.get(side, ())) for side in "xy")
    for side, title in _titles(trace, layout, untitled="value").items():
        values = list(trace.get(side, range(n_points)))
        columns[title] = _named(values, _axis(trace, layout, side))
        if (above := trace.get(f"error_{side}", {}).get("array")) is not None:
            below = trace[f"error_{side}"].get("arrayminus", above)
            columns[f"{title}, low"] = _error_bar_ends(values, below, -1)
            columns[f"{title}, high"] = _error_bar_ends(values, above, 1)
    # A None among the heights is a break in the line, and no point.
    breaks = {place for place, y in enumerate(trace.get("y", ())) if y is None}
    return {
        title: [value for place, value in enumerate(values) if place not in breaks]
        for title, values in columns.items()
    }


def _columns_of_heat_map(trace: dict[str, Any], layout: dict[str, Any]) -> TableColumns:
    grid = trace["z"]
    sizes = {"x": len(grid[0]) if len(grid) else 0, "y": len(grid)}
    across, down = (
        _named(list(trace.get(side, range(size))), _axis(trace, layout, side))
        for side, size in sizes.items()
    )
    titles = _titles(trace, layout, untitled="y")
    return {
        titles["x"]: across * len(down),
        titles["y"]: [place for place in down for _ in across],
        _title_of(trace.get("colorbar", {})) or "value": [cell for row in grid for cell in row],
    }


def _axis(trace: dict[str, Any], layout: dict[str, Any], side: str) -> dict[str, Any]:
    """`side` is "x" or "y". A trace on the axis "x2" finds it as the layout's "xaxis2"."""
    return layout.get(f"{side}axis{trace.get(f'{side}axis', side)[1:]}", {})


def _titles(trace: dict[str, Any], layout: dict[str, Any], untitled: str) -> dict[str, str]:
    """Return two distinct titles, for x and y. An axis may borrow that of one which matches it."""
    titles = {}
    for side in "xy":
        axis = _axis(trace, layout, side)
        axis_id = trace.get(f"{side}axis", side)
        matching = [
            other
            for other in layout.values()
            if isinstance(other, dict) and other.get("matches") == axis_id
        ]
        fallback = "name" if "ticktext" in axis else untitled
        titles[side] = next(filter(None, map(_title_of, [axis, *matching])), fallback)
    if titles["x"] == titles["y"]:
        return {side: f"{title} ({side})" for side, title in titles.items()}
    return titles


def _named(values: list[Any], axis: dict[str, Any]) -> list[Any]:
    """Give names for places, on an axis that has a name at each of 0, 1, 2 and so on."""
    names = [plain_text(text) for text in axis.get("ticktext", ())]
    if names and list(axis["tickvals"]) == list(range(len(names))):
        name_at = dict(enumerate(names))
        # Points are set a little off their place, to keep them apart.
        return [None if place is None else name_at.get(round(place)) for place in values]
    return [plain_text(value) if isinstance(value, str) else value for value in values]


def _error_bar_ends(values: Sequence[Any], steps: Sequence[Any], sign: int) -> list[float | None]:
    """Return one end of each error bar. The rounding hides only the noise of the addition."""
    return [
        None if value is None or step is None else round(value + sign * step, 12)
        for value, step in zip(values, steps, strict=False)
    ]
