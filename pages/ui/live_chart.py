"""A plotly chart that grows without flicker, and keeps its zoom."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import plotly
import streamlit as st
from starlette.responses import Response
from starlette.routing import Route

Figure = dict[str, Any]
"""As plotly.js takes it: `data` and `layout`."""

_SCRIPT = f"plotly-{plotly.__version__}.js"


@cache
def _plotly_js() -> bytes:
    return plotly.offline.get_plotlyjs().encode()


ROUTE = Route(
    f"/{{base:path}}{_SCRIPT}",  # Streamlit puts no base path before a route of ours.
    lambda _: Response(_plotly_js(), 200, {"Cache-Control": "max-age=31536000"}, "text/javascript"),
)
"""Serves plotly's script once, so that no tick carries it and no network is needed."""

_component = st.components.v2.component(
    "live_chart",
    html='<div class="live-chart"></div>',
    js=Path(__file__).with_suffix(".js").read_text(encoding="utf-8"),
    isolate_styles=False,
)


def load_script() -> None:
    """Have the browser fetch plotly's script now, so that a first chart need not wait for it."""
    _component(data={"script": _SCRIPT}, key="chart-script")


def show(chart: Figure, key: str, clickable: bool = False) -> Any:
    """Draw a chart, and return the `customdata` of a point that has just been clicked."""
    data = {"figure": json.dumps(chart), "script": _SCRIPT, "clickable": clickable}
    return _component(data=data, key=key, on_clicked_change=lambda: None).clicked


def figure(
    traces: Sequence[Any], height: int, top: int = 44, narrow: int = 800, **layout: Any
) -> Figure:
    """Return a chart that suits both themes.

    In under `narrow` pixels its panels are stacked, and its legend goes below. For that, the first
    annotations must be the panels' headings, in order.
    """
    plain = {"paper_bgcolor": "rgba(0,0,0,0)", "plot_bgcolor": "rgba(0,0,0,0)", "showlegend": False}
    frame = {"height": height, "margin": {"l": 40, "r": 8, "t": top, "b": 40}}
    return {"data": traces, "layout": plain | frame | {"meta": {"narrow": narrow}} | layout}


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    grid = {"gridcolor": "rgba(128, 128, 128, 0.2)", "zeroline": False, "automargin": True}
    return grid | {"title": {"text": title, "standoff": 4, "font": {"size": 13}}} | options


def heading(title: str, keys: Sequence[tuple[str, str]], x: float, y: float) -> dict[str, Any]:
    """Return a panel's title, above the names of its colours."""
    legend = "  ".join(f'<span style="color:{colour}">●</span> {name}' for name, colour in keys)
    return (
        {"text": f"<b>{title}</b>" + f"<br>{legend}" * bool(keys), "x": x, "y": y, "align": "left"}
        | {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
        | {"showarrow": False}
    )
