"""Quality, size and time beside the peers, and what each part of the algorithm is worth."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from scipy.stats import gmean

from benchmarks.browsing import new_page
from benchmarks.protocol import VOTINGS, Fold, folds, markdown, measure, measure_peer
from mlcore.data.dataset import Dataset
from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evolution.settings import NO_BREEDING, PARAMETERS, PUBLISHED
from mlcore.support.colours import PALETTE

OURS: dict[str, dict[str, Any]] = {
    "any": {},
    "weighted": {"voting": "weighted"},
    "weighted, 1000": {"voting": "weighted", "max_conditions": 1000},
    "as published": PUBLISHED,
}
PEERS = {
    "BOOMER": "boomer",
    "BOOMER, tuned": "boomer-f1",
    "BOOMER, 50": "boomer-50",
    "SeCo": "seco",
    "tree": "tree",
}
BUDGETS = (5, 10, 20, 50, 100, 200, 500, 1000)
SEEDS = range(3)


def _by_set(sets: list[Dataset], measure: Callable[[Fold], dict[str, float]]) -> pd.DataFrame:
    means = {data.name: pd.DataFrame(map(measure, folds(data))).mean() for data in sets}
    return pd.DataFrame(means).T


def against_peers(sets: list[Dataset], peer_python: Path, chart: Path) -> None:
    ours = {name: _by_set(sets, partial(measure, **settings)) for name, settings in OURS.items()}
    peers = {
        title: _by_set(sets, partial(measure_peer, name=name, python=peer_python))
        for title, name in PEERS.items()
    }
    for column, form in (("micro_f1", "{:.3f}"), ("conditions", "{:,.0f}"), ("seconds", "{:.2f}")):
        table = pd.DataFrame({name: found[column] for name, found in (ours | peers).items()})
        average = "mean" if column == "micro_f1" else "geometric mean"
        table.loc[average] = table.mean() if column == "micro_f1" else gmean(table)
        print(markdown(table.rename_axis(column), form), flush=True)
    others = {name: found[list(OBJECTIVES[1:])].mean() for name, found in (ours | peers).items()}
    print(markdown(pd.DataFrame(others)), flush=True)
    _draw(sets, peers, chart)


def _draw(sets: list[Dataset], peers: dict[str, pd.DataFrame], chart: Path) -> None:
    figure = go.Figure()
    for voting, colour in zip(VOTINGS, PALETTE, strict=False):
        found = [_by_set(sets, partial(measure, voting=voting, max_conditions=n)) for n in BUDGETS]
        x, y = ([table[column].mean() for table in found] for column in ("conditions", "micro_f1"))
        figure.add_scatter(x=x, y=y, name=f"GC-k, {voting}", line_color=colour)
    x, y = ([table[name].mean() for table in peers.values()] for name in ("conditions", "micro_f1"))
    figure.add_scatter(
        x=x, y=y, text=list(peers), mode="markers+text", textposition="top center", name="peers"
    )
    figure.update_traces(marker={"size": 10, "color": "#555"}, cliponaxis=False, selector=-1)
    figure.update_layout(
        template="plotly_white",
        margin={"l": 0, "r": 30, "t": 10, "b": 0},
        legend={"x": 0.01, "y": 0.99},
        xaxis={"type": "log", "title": "mean number of conditions", "dtick": 1},
        yaxis_title="mean micro-F1 on held-out rows",
    )
    with new_page(800, 440) as page:
        page.set_content(figure.to_html(config={"staticPlot": True}))
        page.locator(".plot-container").screenshot(path=chart)


def objectives(sets: list[Dataset]) -> None:
    rows = {
        f"{voting}, {name}": _by_set(sets, partial(measure, voting=voting, objective=name)).mean()
        for voting in VOTINGS
        for name in OBJECTIVES
    }
    print(markdown(pd.DataFrame(rows).T[list(OBJECTIVES)]), flush=True)


def additions(sets: list[Dataset]) -> None:
    """Switch each part off in turn."""
    changes: dict[str, dict[str, Any]] = {"nothing": {}}
    changes |= {p.title.lower(): {n: False} for n, p in PARAMETERS.items() if p.type is bool}
    changes["breeding"] = NO_BREEDING
    table = pd.DataFrame(index=pd.Index(changes, name="switched off"))
    for voting in VOTINGS:
        for title, change in changes.items():
            runs = [
                _by_set(sets, partial(measure, voting=voting, random_state=seed, **change))
                for seed in SEEDS
            ]
            scores = pd.concat([run.micro_f1 for run in runs], axis=1).mean(axis=1)
            if not change:
                whole = scores
            table.loc[title, f"{voting}: mean"] = f"{scores.mean():.4f}"
            losses = scores - whole
            worst = f"{losses.min():+.3f} {losses.idxmin()}" if losses.any() else ""
            table.loc[title, f"{voting}: largest loss"] = worst
    print(markdown(table), flush=True)
