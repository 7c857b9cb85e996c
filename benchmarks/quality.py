"""Scores, sizes and times on the ten sets, ours and the peers'."""

from pathlib import Path
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from scipy.stats import gmean

from benchmarks.browsing import new_page
from benchmarks.peer_runner import measure_peers
from benchmarks.progress import Figures, remembered
from benchmarks.protocol import (
    SEEDS,
    VOTINGS,
    Fold,
    by_seed_and_set,
    by_set,
    fit_seconds,
    folds,
    measure,
    print_table,
    ten_sets,
    with_spread,
)
from mlcore.decision.thresholds import OBJECTIVES
from mlcore.support.colours import PALETTE

CHART = Path(__file__).parents[1] / "docs" / "score-by-size.png"
PEERS = {
    "BOOMER": "boomer",
    "BOOMER, tuned": "boomer-tuned",
    "BOOMER, 50": "boomer-50",
    "SeCo": "seco",
    "tree": "tree",
}
"""The titles in the tables, and the names in `peers.py`."""
BUDGETS = (5, 10, 20, 50, None, 1000)
"""The chart's values of `max_conditions`. None is the default."""


def scores(folder: Path) -> None:
    """Print our micro-F1 with its spread over seeds, the size, and two more scores."""
    columns = {}
    for voting in VOTINGS:
        found = by_seed_and_set(ten_sets(folder), seeds=SEEDS, voting=voting)
        means = found.groupby("seed").mean()
        columns[voting] = {
            **found["micro_f1"].groupby("set", sort=False).agg(with_spread),
            "mean": with_spread(means["micro_f1"]),
            "conditions": f"{gmean(found['conditions'].groupby('set').mean()):,.0f}",
            "hamming": with_spread(means["hamming"]),
            "subset": with_spread(means["subset"]),
        }
    print_table(pd.DataFrame(columns).rename_axis("micro-F1"))


def peers(folder: Path) -> None:
    """Print the same rows as `scores`, for the peers."""
    columns = {}
    for title, found in _peers_by_set(folder).items():
        columns[title] = {
            **found["micro_f1"],
            "mean": found["micro_f1"].mean(),
            "conditions": f"{gmean(found['conditions']):,.0f}",
            "hamming": found["hamming"].mean(),
            "subset": found["subset"].mean(),
        }
    print_table(pd.DataFrame(columns).rename_axis("micro-F1"))


def _peers_by_set(folder: Path) -> dict[str, pd.DataFrame]:
    return {title: by_set(ten_sets(folder), _measure_peer, title=title) for title in PEERS}


def _measure_peer(fold: Fold, title: str) -> Figures:
    return measure_peers(fold, tuple(PEERS.values()))[PEERS[title]]


def times(folder: Path) -> None:
    """Print the seconds of every learner on each set's first fold."""
    rows = {data.name: _time_by_turns(folds(data)[0]) for data in ten_sets(folder)}
    table = pd.DataFrame(rows).T
    table["BOOMER / any"] = table["BOOMER"] / table["any"]
    table.loc["geometric mean"] = gmean(table)
    print_table(table.rename_axis("seconds"), "{:.2f}")


@remembered
def _time_by_turns(fold: Fold) -> Figures:
    """Fit ours again just before the peers, so that a busy machine slows all alike."""
    # The better of two, since a first fit may have to load a kernel that this data needs.
    ours = {
        voting: min(fit_seconds(*fold.training, voting=voting) for _ in range(2))
        for voting in VOTINGS
    }
    return ours | {title: _measure_peer(fold, title)["seconds"] for title in PEERS}


def objectives(folder: Path) -> None:
    """Print each score under the default objective, and with that score as the objective."""
    sets, rows = ten_sets(folder), {}
    for voting in VOTINGS:
        rows[f"{voting}, default"] = by_set(sets, measure, voting=voting).mean()[list(OBJECTIVES)]
        aimed = {
            name: by_set(sets, measure, voting=voting, objective=name)[name].mean()
            for name in OBJECTIVES
        }
        rows[f"{voting}, aimed at it"] = pd.Series(aimed)
    print_table(pd.DataFrame(rows).T)


def chart(folder: Path) -> None:
    """Draw the score against the size: a curve for each voting, and a point for each peer."""
    sets = ten_sets(folder)
    curves = {
        f"GC-k, {voting}": _points(
            {
                budget: by_set(sets, measure, voting=voting, max_conditions=budget)
                for budget in BUDGETS
            }
        )
        for voting in VOTINGS
    }
    _draw(curves, _points(_peers_by_set(folder)))
    print(f"The chart is in {CHART}.\n")


def _points(results: dict[Any, pd.DataFrame]) -> pd.DataFrame:
    """Sum up each table of `by_set` in a row, with the columns "conditions" and "micro_f1"."""
    rows = {
        name: {"conditions": gmean(found["conditions"]), "micro_f1": found["micro_f1"].mean()}
        for name, found in results.items()
    }
    return pd.DataFrame(rows.values(), index=list(rows))


def _draw(curves: dict[str, pd.DataFrame], peer_points: pd.DataFrame) -> None:
    figure = go.Figure()
    for (name, curve), colour in zip(curves.items(), PALETTE, strict=False):
        figure.add_scatter(x=curve["conditions"], y=curve["micro_f1"], name=name, line_color=colour)
    figure.add_scatter(
        x=peer_points["conditions"],
        y=peer_points["micro_f1"],
        text=peer_points.index,
        name="peers",
        mode="markers+text",
        textposition="bottom center",
        marker={"size": 10, "color": "#555"},
        cliponaxis=False,
    )
    figure.update_layout(
        template="plotly_white",
        margin={"l": 0, "r": 30, "t": 10, "b": 0},
        legend={"x": 0.01, "y": 0.99},
        xaxis={"type": "log", "title": "conditions (geometric mean)", "dtick": 1},
        yaxis_title="mean micro-F1 on held-out rows",
    )
    with new_page(800, 440) as page:
        page.set_content(figure.to_html(config={"staticPlot": True}))
        page.locator(".plot-container").screenshot(path=CHART)
