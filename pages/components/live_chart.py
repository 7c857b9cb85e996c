"""A plotly chart that grows without flicker, and keeps its zoom."""

from functools import cache
from pathlib import Path

import plotly
import plotly.graph_objects as go
import streamlit as st
from starlette.responses import Response
from starlette.routing import Route

_SCRIPT = f"plotly-{plotly.__version__}.js"


@cache
def _plotly_js() -> bytes:
    return plotly.offline.get_plotlyjs().encode()


ROUTE = Route(
    f"/{_SCRIPT}",
    lambda _: Response(_plotly_js(), 200, {"Cache-Control": "max-age=31536000"}, "text/javascript"),
)
"""Serves plotly's script once, so that no tick carries it and no network is needed."""

_component = st.components.v2.component(
    "live_chart",
    html='<div class="live-chart"></div>',
    js=Path(__file__).with_suffix(".js").read_text(encoding="utf-8"),
    isolate_styles=False,
)


def show(figure: go.Figure, key: str) -> None:
    _component(data={"figure": figure.to_json(), "script": f"/{_SCRIPT}"}, key=key)
