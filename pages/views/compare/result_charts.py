"""Scores on each data set, score against size, and the critical-difference diagram."""

from typing import Any

import pandas as pd

from mlcore.evaluation.scores.unfinished import UNFINISHED, unfinished_notice
from mlcore.evaluation.significance import Ranking
from mlcore.support.colours import PALETTE
from mlcore.support.messages import counted
from mlcore.trials.measures import SPREAD
from pages.ui import chart_names, safe_text, style
from pages.ui.live_chart import Figure, axis, figure

_SYMBOLS = ("circle", "diamond", "square")
# In characters: a legend of this width fits below a chart on a phone.
_NAME_WIDTH = 32
# In pixels: what the page has above and below a chart, which takes the rest of the window.
_AROUND_CHART = 440
# The share of a data set's place over which its learners' points are spread.
_GROUP_WIDTH = 0.6
_SPREAD_TEXT = "The bars are one standard deviation over the folds."


def score_by_set(table: pd.DataFrame, measure: str, title: str) -> Figure:
    """Draw each learner's score on each data set."""
    sets = list(table["dataset"].unique())
    learners = list(table["learner"].unique())
    traces = []
    for place, learner in enumerate(learners):
        rows = table[table["learner"] == learner]
        offset = _GROUP_WIDTH * ((place + 0.5) / len(learners) - 0.5)
        traces.append(
            _points(rows, place, measure, title, {})
            | {
                "x": [sets.index(name) + offset for name in rows["dataset"]],
                "hovertemplate": "%{y:.3f}",
            }
        )
    places = list(range(len(sets)))
    x_axis = axis(
        tickvals=places,
        ticktext=[*map(safe_text.tick_text, sets)],
        range=(-0.5, len(sets) - 0.5),
        showgrid=False,
    )
    caption = chart_names.caption(_SPREAD_TEXT, unfinished_notice(table))
    # The table of scores is above this chart, with a row for each learner and one of headings.
    around = _AROUND_CHART + style.ROW_HEIGHT * (len(learners) + 1)
    meta = {"around": around, "caption": caption, "file_name": f"{title} by data set"}
    return _with_legend(traces, x_axis, axis(title), meta)


def score_by_size(rows: pd.DataFrame, measure: str, title: str) -> Figure:
    """Draw a point for each learner. A size of 0 stands at 1, since the axis is logarithmic."""
    traces = []
    for place, size in enumerate(rows["size"]):
        if pd.notna(rows[measure].iloc[place]):
            traces.append(
                _points(rows.iloc[[place]], place, measure, title, {"size": size})
                | {"x": [max(size, 1)], "customdata": [size]}
                | {"hovertemplate": "%{y:.3f} at size %{customdata:,.0f}"}
            )
    x_axis = axis(
        "Size of the model (log scale; 0 stands at 1)", type="log", dtick=1, tickformat=","
    )
    data_name = rows["dataset"].iloc[0]
    caption = chart_names.caption(f"On {data_name}. {_SPREAD_TEXT}", unfinished_notice(rows))
    file_name = f"{title} by size on {data_name}"
    meta = {"around": _AROUND_CHART, "caption": caption, "file_name": file_name}
    return _with_legend(traces, x_axis, axis(title), meta)


def critical_difference(ranking: Ranking, title: str) -> Figure:
    """Draw the mean ranks, and a band within which none can be told from the control's."""
    ranks = ranking.mean_ranks
    places = list(range(len(ranks)))
    colours = dict.fromkeys(ranks.index, style.BASELINE)
    colours |= dict.fromkeys(ranking.gaps.index, PALETTE[5])
    colours[ranking.control] = style.HELD_OUT
    points = {
        "x": ranks.tolist(),
        "y": places,
        "mode": "markers+text",
        "marker": {"color": list(colours.values()), "size": 12},
        "texttemplate": "%{x:.2f}",
        "textposition": "middle right",
        "hoverinfo": "skip",
        "cliponaxis": False,
        "meta": {"columns": _saved_ranks(ranking, title)},
    }
    names = [safe_text.tick_text(name) for name in ranks.index]
    about = f"Ranked by {title} over {counted(ranking.n_sets, 'data set')}."
    caption = chart_names.caption(about, band_text(ranking), *ranking.notices)
    return figure(
        [points],
        height=34 * len(ranks) + 70,
        top=26,
        xaxis=axis("Mean rank (1 is the best)", range=[0.8, len(ranks) + 0.6], dtick=1),
        yaxis=axis(tickvals=places, ticktext=names, range=[len(ranks) - 0.5, -0.5]),
        shapes=_band(ranking),
        meta={"around": _AROUND_CHART, "caption": caption, "file_name": f"ranks by {title}"},
    )


def _band(ranking: Ranking) -> list[dict[str, Any]]:
    """Return the band around the control's rank, if there are enough data sets for one."""
    if ranking.critical_difference is None:
        return []
    centre = ranking.mean_ranks[ranking.control]
    band = {
        "type": "rect",
        "x0": centre - ranking.critical_difference,
        "x1": centre + ranking.critical_difference,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "layer": "below",
        "line": {"width": 0},
        "fillcolor": "rgba(0, 114, 178, 0.15)",
    }
    return [band]


def _saved_ranks(ranking: Ranking, title: str) -> dict[str, Any]:
    """Return the columns of the diagram's CSV file."""
    ranks = ranking.mean_ranks
    columns: dict[str, Any] = {
        "learner": ranks.index.tolist(),
        "mean rank": ranks.tolist(),
        "metric": title,
        "control": ranking.control,
    }
    if ranking.critical_difference is not None:
        columns["critical difference"] = ranking.critical_difference
        columns["differs from the control"] = [name in ranking.gaps for name in ranks.index]
    if ranking.notices:
        columns["notice"] = " ".join(ranking.notices)
    return columns


def band_text(ranking: Ranking) -> str:
    if ranking.critical_difference is None:
        return ""
    text = f"The band is the critical difference around {ranking.control}."
    if not ranking.gaps.empty:
        text += " Orange learners differ from it by more than chance."
    return text


def _points(
    rows: pd.DataFrame, place: int, measure: str, title: str, more_columns: dict[str, Any]
) -> dict[str, Any]:
    """Return one learner's scores as a trace without `x`. `place` is its place among them all."""
    colour = PALETTE[place % len(PALETTE)]
    # When the colours run out, they are used again with another symbol.
    symbol = _SYMBOLS[place // len(PALETTE) % len(_SYMBOLS)]
    saved_titles = {
        "dataset": "dataset",
        "learner": "learner",
        measure: title,
        measure + SPREAD: "standard deviation",
        "folds": "folds",
        UNFINISHED: UNFINISHED,
    }
    columns = {saved: rows[name].tolist() for name, saved in saved_titles.items() if name in rows}
    spreads = rows[measure + SPREAD].fillna(0).tolist()
    return {
        "name": safe_text.tick_text(rows["learner"].iloc[0], _NAME_WIDTH),
        "y": rows[measure].tolist(),
        "mode": "markers",
        "marker": {"color": colour, "symbol": symbol, "size": 11},
        "error_y": {"array": spreads, "thickness": 1, "color": colour},
        "meta": {"columns": columns | more_columns},
    }


def _with_legend(
    traces: list[dict[str, Any]],
    x_axis: dict[str, Any],
    y_axis: dict[str, Any],
    meta: dict[str, Any],
) -> Figure:
    """Return a chart that is at least as tall as its legend, where a name has one line or two."""
    n_lines = sum(2 if safe_text.SOFT_BREAK in trace["name"] else 1 for trace in traces)
    height = max(280, 20 * n_lines + 70)
    return figure(
        traces, height, top=26, narrow=500, xaxis=x_axis, yaxis=y_axis, showlegend=True, meta=meta
    )
