"""What a chart shows of long names, what it saves of its numbers, and how it tells of a click."""

import csv
import io
import json

import pytest

from pages.ui import chart_names, chart_table, live_chart
from pages.ui.live_chart import axis, figure, heading
from pages.ui.safe_text import plain_text, tick_text, wrapped

QUESTION = "Which of the following reasons made you choose our shop over the others? - "
ODD_NAMES = ["=1+1", "a <b>b</b> <br> &amp; c", 'say "a, b"', "007", QUESTION + "Parking"]


def saved(chart):
    return list(csv.reader(io.StringIO(chart_table.to_csv(chart))))


def named_axis(names):
    return axis(tickvals=list(range(len(names))), ticktext=[*map(tick_text, names)])


@pytest.mark.parametrize("name", [*ODD_NAMES, "x" * 90, "two  spaces\nand a line " * 3, ""])
def test_a_wrapped_name_is_still_whole(name):
    assert plain_text(tick_text(name)) == name
    assert max(len(line.rstrip()) for line in wrapped(name, 22)) <= 22


@pytest.mark.parametrize("n_lines", [1, 2])
@pytest.mark.parametrize(
    ("pattern", "differences"),
    [
        (QUESTION + "{}", ["Low prices", "Close to my home", "Parking"]),
        ("{} (" + QUESTION + ")", ["Low prices", "Parking"]),
        ("How satisfied were you with the {} on your last visit to our shop?", ["staff", "prices"]),
        ("gc-k:voting=weighted:population=500:{}", ["generations=50", "generations=500"]),
        ("q12_main_reason_for_choosing_our_shop_over_the_others_{}", ["price", "staff"]),
        (
            "您在过去十二个月中选择我们商店而不是其他商店的主要原因是什么" * 2 + "{}",
            ["价格", "服务"],
        ),
    ],
)
@pytest.mark.parametrize("others", [(), ("age", "Do you have a loyalty card of ours, or had one?")])
def test_long_names_are_not_cut_where_they_differ(pattern, differences, others, n_lines):
    names = (*map(pattern.format, differences), *others)
    short = chart_names.shortened_apart(names, 22, n_lines)
    assert len(set(short)) == len(names)
    assert all(len(wrapped(text, 22)) <= n_lines for text in short)
    for text, difference in zip(short, differences, strict=False):
        assert difference.split()[0] in text


def test_what_all_names_share_is_dropped_and_a_name_that_fits_is_kept():
    names = (QUESTION + "Low prices", QUESTION + "Parking")
    assert chart_names.shortened_apart(names, 22, 2) == ("… Low prices", "… Parking")
    assert chart_names.shortened_apart(names, 48, 2) == names


def test_numbered_questions_keep_their_number_and_their_answer():
    names = (f"Q1. {QUESTION}Low prices", f"Q2. {QUESTION}Parking")
    short = chart_names.shortened_apart(names, 22, 1)
    assert short == ("Q1. Which… Low prices", "Q2. Which of… Parking")


def test_names_that_differ_in_more_places_than_fit_stay_distinct():
    sizes = "population=1000", "population=2000"
    names = tuple(
        f"gc-k:{a}:mutation_rate={b}:generations={c}" for a in sizes for b in "12" for c in "12"
    )
    short = chart_names.shortened_apart((*names, names[0]), 22, 1)
    assert (len(set(short)), short[-1]) == (8, short[0])


def test_an_axis_and_a_legend_are_short_on_screen_and_whole_when_saved():
    names = [QUESTION + "Low prices", QUESTION + "Parking"]
    traces = [{"x": [1], "y": [0], "name": tick_text(name)} for name in names]
    chart = figure(traces, 300, yaxis=named_axis(names))
    before, fitted = json.dumps(chart), chart_names.fitted(chart)
    down = fitted["layout"]["yaxis"]
    assert down["ticktext"] == [trace["name"] for trace in fitted["data"]]
    assert down["ticktext"] == ["… Low prices", "… Parking"]
    assert [*map(plain_text, down["when_saved"]["ticktext"])] == names
    assert [plain_text(trace["when_saved"]["name"]) for trace in fitted["data"]] == names
    assert json.dumps(chart) == before


def test_the_table_has_whole_names_that_stay_text_and_the_ends_of_error_bars():
    bars = {
        "x": [0.5, -0.25, float("nan"), 1, 2],
        "y": [0, 1.1, 2, 3, 4],
        "name": tick_text("@a<b"),
    }
    bars["error_x"] = {"array": [0.2] * 5, "arrayminus": [0.1] * 5}
    diagonal = {"x": [0, 1], "y": [0, 1], "meta": {"decorative": True}}
    chart = figure([diagonal, bars], 300, xaxis=axis("+F1"), yaxis=named_axis(ODD_NAMES))
    assert saved(chart) == [
        ["series", "'+F1", "'+F1, low", "'+F1, high", "name"],
        ["'@a<b", "0.5", "0.4", "0.7", "'=1+1"],
        ["'@a<b", "-0.25", "-0.35", "-0.05", ODD_NAMES[1]],
        ["'@a<b", "", "", "", ODD_NAMES[2]],
        ["'@a<b", "1", "0.9", "1.2", "007"],
        ["'@a<b", "2", "1.9", "2.2", ODD_NAMES[4]],
    ]


def test_each_panel_is_saved_under_its_heading_and_a_heatmap_cell_by_cell():
    cells = {"type": "heatmap", "x": [0, 5], "z": [[1, 2], [3, None]], "colorbar": {"title": "F1"}}
    chart = figure(
        [{"x": [0], "y": [9], "name": "best"}, cells | {"xaxis": "x2", "yaxis": "y2"}],
        300,
        annotations=[heading("Fitness", [("best", "red")], 0, 1), heading("Labels", (), 0.6, 1)],
        xaxis=axis(),
        xaxis2=axis("generation", matches="x"),
        yaxis2=named_axis(["a", "b"]),
    )
    assert saved(chart) == [
        ["panel", "series", "generation", "value", "name", "F1"],
        ["Fitness", "best", "0", "9", "", ""],
        ["Labels", "", "0", "", "a", "1"],
        ["Labels", "", "5", "", "a", "2"],
        ["Labels", "", "0", "", "b", "3"],
        ["Labels", "", "5", "", "b", ""],
    ]
    assert chart_table.file_name(chart) == "fitness"


def test_a_trace_may_give_its_own_numbers():
    trace = {"x": [1, 10], "y": [1, 2], "meta": {"columns": {"learner": "-a", "size": [0, 10]}}}
    assert saved(figure([trace], 300)) == [["learner", "size"], ["'-a", "0"], ["'-a", "10"]]


def test_a_break_in_a_line_is_no_row():
    line = {"x": [0, 1, 2], "y": [0.25, None, 0.5], "name": "training"}
    chart = figure([line], 300, xaxis=axis("generation"), yaxis=axis("Micro F1"))
    assert saved(chart)[1:] == [["training", "0", "0.25"], ["training", "2", "0.5"]]
    assert chart_table.file_name(chart) == "micro-f1-by-generation"


def test_a_click_is_answered_once_however_often_the_browser_repeats_it(monkeypatch):
    monkeypatch.setattr(live_chart.st, "session_state", {})

    def picked(**click):
        def component(data, **_):
            return {"click": {"session": data["session"], "pick": 0} | click}

        monkeypatch.setattr(live_chart, "_component", component)
        return live_chart.show(figure([], 300), "chart", clickable=True)

    assert [picked(at=1), picked(at=1), picked(at=2)] == [0, None, 0]
    assert picked(at=3, session="before a restart") is None
