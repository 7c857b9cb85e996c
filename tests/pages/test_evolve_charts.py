"""The token bands' colours, and what the charts of a sweep and of several runs show and save."""

import csv
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from mlcore.support.colours import PALETTE
from pages.ui import chart_table
from pages.views.evolve import band_colours, gap_charts
from pages.views.runs import side_by_side
from tests.runs.making import record

N_GENERATIONS = 4
TOKENS = st.lists(st.integers(0, 2), min_size=N_GENERATIONS, max_size=N_GENERATIONS)


@given(st.lists(st.tuples(st.sampled_from([0, 1, len(PALETTE)]), TOKENS), max_size=30))
def test_bands_that_touch_differ_in_colour(niches_and_tokens):
    bands = [
        SimpleNamespace(signature=place, niche=niche, n_held=np.array(tokens))
        for place, (niche, tokens) in enumerate(niches_and_tokens)
    ]
    colours = band_colours.choose(bands)
    assert len(colours) == len(bands)
    for generation in range(N_GENERATIONS):
        for lower, upper in pairwise(band for band in bands if band.n_held[generation]):
            assert colours[lower.signature] != colours[upper.signature]


def test_a_heat_maps_numbers_have_each_cells_spread_and_verdict():
    values = {"n_genes": [1, 2], "survival": [True, False]}
    sweep = SimpleNamespace(
        values=values,
        points=[{"n_genes": n, "survival": on} for n in (1, 2) for on in (True, False)],
        metric="micro_f1",
        sign=1,
        data=SimpleNamespace(Y=pd.DataFrame({"a": [1, 1], "b": [0, 1]})),
    )
    table = pd.DataFrame(
        {
            "mean": [0.5, 0.3, 0.9, np.nan],
            "spread": [0.01, 0.02, 0.03, np.nan],
            "size": 4,
            "seeds": 3,
        }
    )
    gaps = {
        1: SimpleNamespace(gain=-0.2, margin=0.3, is_beyond_chance=False),
        2: SimpleNamespace(gain=0.4, margin=0.3, is_beyond_chance=True),
    }
    saved = chart_table.to_csv(gap_charts.heat_map(sweep, table, 0, gaps))
    columns = "Genes", "Survival", "Micro F1", "standard deviation", "verdict"
    assert [[row[name] for name in columns] for row in csv.DictReader(saved.splitlines())] == [
        ["1", "on", "0.5", "0.01", "your current value"],
        ["1", "off", "0.3", "0.02", "could be chance"],
        ["2", "on", "0.9", "0.03", "better"],
    ]


def test_a_compared_run_is_one_line_with_a_dot_at_each_scored_generation():
    run = record()
    run.progress = [{"train_micro_f1": n / 10} if n in (0, 4, 8) else {} for n in range(9)]
    curve = side_by_side.scores_chart({"id": run}, "micro_f1")["data"][0]
    assert (curve["connectgaps"], curve["mode"]) == (True, "lines+markers")
    assert [x for x, y in zip(curve["x"], curve["y"], strict=True) if y is not None] == [0, 4, 8]
