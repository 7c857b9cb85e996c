"""The chart's component on a blank page, where a test decides when a tick comes."""

import csv
import io
from xml.etree import ElementTree

import plotly
import pytest
from PIL import Image
from playwright.sync_api import expect

from pages.ui import live_chart
from pages.ui.safe_text import tick_text

RULES = [f"IF the customer has asked about {topic} THEN <urgent>" for topic in ("tax", "rent")]
MOUNT = """async (source) => {
    const module = await import(URL.createObjectURL(new Blob([source], {type: "text/javascript"})));
    window.rulescopePlotly = Promise.resolve(Plotly);
    window.picks = [];
    const setStateValue = (_, click) => picks.push(click.pick);
    window.tick = (data) => module.default({parentElement: document.body, data, setStateValue});
}"""


def bands(lower):
    """Two bands that are `lower` and 10 - `lower` high, and a mark at the top of the upper."""
    traces = [
        {"x": [0, 5, 10], "y": [height] * 3, "name": tick_text(rule), "meta": {"pick": place}}
        | {"stackgroup": "tokens", "hoveron": "fills", "mode": "lines"}
        for place, (rule, height) in enumerate(zip(RULES, (lower, 10 - lower), strict=True))
    ]
    mark = {"x": [5], "y": [9], "customdata": ["mark"], "mode": "markers"}
    traces.append(mark | {"meta": {"decorative": True}})
    along, up = live_chart.axis("generation"), live_chart.axis("tokens", range=(0, 10))
    return live_chart.figure(traces, 400, xaxis=along, yaxis=up, uirevision="same")


@pytest.fixture
def tick(page, monkeypatch):
    """Draws a chart, in white letters as in the dark theme, with what `show` sends the browser."""
    page.set_content(f"<style>{live_chart.CSS} body {{ color: white }}</style>{live_chart.HTML}")
    page.add_script_tag(content=plotly.offline.get_plotlyjs())
    page.evaluate(MOUNT, live_chart.JS)
    monkeypatch.setattr(live_chart.st, "session_state", {})
    monkeypatch.setattr(
        live_chart, "_component", lambda data, **_: page.evaluate("tick", data) or {}
    )

    def draw(chart):
        live_chart.show(chart, "bands", clickable=True)
        heights = chart["data"][0]["y"]
        page.wait_for_function(
            f"document.querySelector('.live-chart').data?.[0].y[0] == {heights[0]}"
        )

    return draw


def test_a_ticking_chart_is_clicked_and_saved(page, tick):
    tick(bands(5))
    plot = page.locator(".nsewdrag").bounding_box()

    def at(x, y):
        return plot["x"] + plot["width"] * x / 10, plot["y"] + plot["height"] * (1 - y / 10)

    for x, y in ((2, 2), (2, 7), (5, 9)):  # Too quickly for plotly's own hover to follow.
        page.mouse.click(*at(x, y))
    page.mouse.dblclick(*at(8, 2))
    assert page.evaluate("picks") == [0, 1, "mark", 0]

    page.mouse.move(*at(3, 7))
    page.mouse.down()
    tick(bands(8))  # The lower band is now under the pointer, but the upper one was meant.
    page.mouse.up()
    page.mouse.move(*at(1, 1))
    page.mouse.down()
    page.mouse.move(*at(4, 4), steps=2)
    page.mouse.up()  # A drag zooms, and picks nothing.
    page.mouse.dblclick(*at(6, 6))  # And this only zooms out.
    expect(page.locator(".ytick").last).to_have_text("10")
    assert page.evaluate("picks")[4:] == [1]

    page.locator("summary").press("Enter")
    files = {}
    for lower, kind in enumerate(("svg", "png", "csv"), 1):
        page.keyboard.press("Tab")
        tick(bands(lower))
        with page.expect_download() as started:
            page.keyboard.press("Enter")
        assert started.value.suggested_filename == f"tokens-by-generation.{kind}"
        files[kind] = started.value.path().read_bytes()
    page.keyboard.press("Escape")
    expect(page.get_by_text("for a paper")).to_be_hidden()

    texts = ElementTree.fromstring(files["svg"]).findall(".//{*}text")
    assert {*RULES, "generation", "tokens", "10"} <= {"".join(text.itertext()) for text in texts}
    assert all("fill: rgb(34, 34, 34)" in text.get("style") for text in texts)
    picture = Image.open(io.BytesIO(files["png"]))
    assert (picture.width > 2000, picture.getpixel((0, 0))) == (True, (255, 255, 255, 255))
    rows = list(csv.reader(io.StringIO(files["csv"].decode("utf-8-sig"))))
    assert rows[:2] == [["series", "generation", "tokens"], [RULES[0], "0", "3"]]
    assert rows[4:] == [[RULES[1], generation, "7"] for generation in ("0", "5", "10")]
