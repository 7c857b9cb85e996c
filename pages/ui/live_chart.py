"""The one way to show a chart. It grows without flicker, keeps its zoom, and can be saved.

Give users' names through `safe_text.tick_text`, and `chart_names` fits them in. `chart_table` says
how the numbers are saved, and how a trace can say that it is decorative.
"""

import base64
import gzip
import json
import secrets
from collections.abc import Sequence
from functools import cache
from typing import Any

import plotly
import streamlit as st
from starlette.responses import Response
from starlette.routing import Route

from pages.ui import component_files

Figure = dict[str, Any]
"""As plotly.js takes it: `data` and `layout`."""

_SCRIPT = f"plotly-{plotly.__version__}.js"


@cache
def _plotly_js() -> bytes:
    return plotly.offline.get_plotlyjs().encode()


# Naming an encoding keeps Streamlit from compressing the script anew for each visitor, which would
# hold up the first page. It leaves its own scripts uncompressed for the same reason.
_SCRIPT_HEADERS = {"Cache-Control": "max-age=31536000", "Content-Encoding": "identity"}
ROUTE = Route(
    f"/{{base:path}}{_SCRIPT}",  # Streamlit puts no base path before a route of ours.
    lambda _: Response(_plotly_js(), 200, _SCRIPT_HEADERS, "text/javascript"),
)
"""Serves plotly's script once, so that no tick carries it and no network is needed."""


HTML = component_files.joined(__file__, "live_chart.html")
CSS = component_files.joined(__file__, "live_chart.css")
JS = component_files.joined(__file__, "chart_clicks.js", "chart_saving.js", "live_chart.js")
_component = st.components.v2.component(
    "live_chart", html=HTML, css=CSS, js=JS, isolate_styles=False
)
# It has no HTML, so that it leaves no empty chart on the page.
_script_loader = st.components.v2.component("live_chart_script", js=JS, isolate_styles=False)


def load_script() -> None:
    """Have the browser fetch plotly's script now, so that a first chart need not wait for it."""
    _script_loader(data={"script": _SCRIPT}, key="chart-script")


def show(chart: Figure, key: str, clickable: bool = False) -> Any:
    """Draw a chart. If it has just been clicked, return what was picked, once.

    That is the point's `customdata`, or else its trace's `meta["pick"]`, as for a filled band.
    """
    # app.py imports this module, and must not wait for the engine and pandas, which these import.
    from pages.ui import chart_names, chart_table

    # The table repeats its names in every row. Packed, it is smaller than the figure itself.
    table = gzip.compress(chart_table.to_csv(chart).encode(), compresslevel=1, mtime=0)
    session = st.session_state.setdefault("chart session", secrets.token_hex(4))
    data = {
        "figure": json.dumps(chart_names.fitted(chart), cls=plotly.utils.PlotlyJSONEncoder),
        "table": base64.b64encode(table).decode(),
        "fileName": chart_table.file_name(chart) or key,
        "script": _SCRIPT,
        "clickable": clickable,
        "session": session,
    }
    click = _component(data=data, key=key, on_click_change=lambda: None).get("click")
    # The browser repeats its last click with every action, so a drawing that is cut short cannot
    # lose it. It even repeats it to the next session, if the server has been restarted.
    answered = f"answered click on {key}"
    if not click or click["session"] != session or click == st.session_state.get(answered):
        return None
    st.session_state[answered] = click
    return click["pick"]


def figure(
    traces: Sequence[Any], height: int, top: int = 44, narrow: int = 800, **layout: Any
) -> Figure:
    """Return a chart that suits both themes.

    In under `narrow` pixels its panels are stacked, and its legend goes below. For that, the first
    annotations must be the panels' headings, in order. The layout's `meta` may hold:

    - `around`: the chart grows to the window's height, less so many pixels.
    - `caption`: what a saved picture says above the chart, since it lacks the page's words.
    - `file_name`: words to name saved files by, where the chart's titles would not do.
    """
    defaults = {
        "height": height,
        "margin": {"l": 40, "r": 8, "t": top, "b": 40},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "showlegend": False,
    }
    meta = {"narrow": narrow} | layout.pop("meta", {})
    return {"data": traces, "layout": defaults | layout | {"meta": meta}}


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    """Return an axis with faint grid lines. `options` are plotly's."""
    return {
        "title": {"text": title, "standoff": 4, "font": {"size": 13}},
        "gridcolor": "rgba(128, 128, 128, 0.2)",
        "zeroline": False,
        "automargin": True,
        "ticks": "",
        "ticklabelstandoff": 3,
        **options,
    }


def whole_ticks(greatest: float) -> dict[str, Any]:
    """Return the options of an axis that counts things, such as generations, up to a number."""
    # Plotly aims at up to ten ticks, so on a shorter axis it would put some at halves.
    return {"dtick": 1} if greatest < 10 else {}


def title(text: str) -> dict[str, Any]:
    """Return the `title` of a chart of one panel. It starts at the left edge, above any names."""
    above = 16 if "<br>" in text else 6  # Plotly hangs several lines from the foot of the first.
    return {
        "text": text,
        "font": {"size": 14, "weight": 600},
        "x": 0,
        "y": 1,
        "xanchor": "left",
        "yanchor": "top",
        "pad": {"t": above, "l": 2},
    }


def heading(title: str, keys: Sequence[tuple[str, str]], x: float, y: float) -> dict[str, Any]:
    """Return an annotation with a panel's title, above `keys`: a name and a colour for each line.

    `x` and `y` are the panel's top left corner, as shares of the chart's width and height.
    """
    text = f"<b>{title}</b>"
    if keys:
        dots = (f'<span style="color:{colour}">●</span> {name}' for name, colour in keys)
        text += "<br>" + "  ".join(dots)
    return {
        "text": text,
        "x": x,
        "y": y,
        "xref": "paper",
        "yref": "paper",
        "xanchor": "left",
        "yanchor": "bottom",
        "align": "left",
        "showarrow": False,
    }
