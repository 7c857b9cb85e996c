"""The model as a whole: its size, and all of its scores."""

import pandas as pd
import streamlit as st

from mlcore.evaluation.inspection import PART_NAMES, Inspection
from mlcore.metrics import METRICS
from mlcore.runs.editor import Bench
from pages.ui import style
from pages.views.learn import catalogue
from pages.views.shared import run_charts


def size(bench: Bench) -> None:
    sizes = bench.sizes
    if len(sizes) == 1:
        st.markdown("This run offers one size only: it found no rules, or had no final selection.")
        return

    def describe(place: int) -> str:
        text = style.size_text(sizes.rules[place], sizes.conditions[place])
        return text + " (recommended)" * (place == bench.path.chosen)

    key = f"size_{id(bench)}"
    st.select_slider(
        "Size of the rule set",
        list(sizes.index),
        bench.size,
        describe,
        key,
        help="One run yields all of these." + catalogue.link("regions"),
        on_change=lambda: bench.resize(st.session_state[key]),
    )
    style.chart(run_charts.score_by_size(sizes, bench.size, bench.objective))
    st.caption(
        "The recommended size scores best on the training rows, after a charge for each condition; "
        "a smaller one may do nearly as well. The other tabs, the downloads and the Predict page "
        "use the size that you pick, and each size keeps its own edits. Picking by the held-out "
        "curve makes that score optimistic."
    )


def score_table(tried: Inspection, unedited: Inspection | None = None) -> pd.DataFrame:
    first = tried.parts[0]
    columns = {f"{PART_NAMES[first]} rows": tried.scores(first)}
    if unedited is not None and unedited is not tried:
        columns["unedited"] = unedited.scores(first)
    columns["baseline"] = tried.baseline_scores(first)
    columns |= {f"{PART_NAMES[part]} rows": tried.scores(part) for part in tried.parts[1:]}
    return described(columns)


def described(columns: dict[str, dict[str, float]]) -> pd.DataFrame:
    table = pd.DataFrame(columns)
    table["meaning"] = [METRICS[name].help for name in table.index]
    return table.rename(index=lambda name: METRICS[name].title)


def show_scores(table: pd.DataFrame) -> None:
    number = st.column_config.NumberColumn(format=style.SCORE_FORMAT)
    st.dataframe(table, column_config=dict.fromkeys(table.columns[:-1], number), placeholder="")


def scores(bench: Bench) -> None:
    show_scores(score_table(bench.current, bench.learned))
