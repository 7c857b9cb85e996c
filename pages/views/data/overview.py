"""What is in a data set: its labels, rows and columns."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from mlcore.data import snapshot, statistics
from mlcore.data.dataset import Dataset
from mlcore.data.kinds.string_kinds import MARKED_AS_TEXT
from mlcore.data.splits import Split
from mlcore.evaluation.telling_words import telling_words
from mlcore.support.colours import PALETTE, label_colour
from mlcore.support.messages import some
from pages.ui import row_table, safe_text, style
from pages.views.data import label_grid, source_picker

CHARTED_LABELS = 10
PREVIEW_ROWS = 200
_ADJECTIVES = {"number": "numeric", "category": "categorical"}


def reading_line(data: Dataset, file_names: list[str], sheet_noun: str) -> None:
    if (reading := data.reading) is None:
        return
    facts = [f"Read {' + '.join(file_names)} as {reading.format}"]
    if reading.sheet:
        facts.append(f"{sheet_noun} {reading.sheet}")
    if reading.header_row not in (None, 1):
        facts.append(f"header in row {reading.header_row}" if reading.header_row else "no header")
    kinds = Counter(kind for name, kind in reading.kinds.items() if name not in reading.left_out)
    features = ", ".join(
        f"{count:,} {_ADJECTIVES.get(kind, kind)}" for kind, count in kinds.items()
    )
    st.text(f"{', '.join(facts)}. Features: {features}.")


def label_counts(data: Dataset) -> None:
    frequencies = statistics.label_frequencies(data)
    if len(frequencies) <= CHARTED_LABELS:
        style.chart(_frequency_chart(data, frequencies))
        return
    st.caption(f"Rows with each label, for all {len(frequencies):,}")
    widths = {"label": st.column_config.Column(width=175)} | _share_bar(frequencies)
    table = frequencies.reset_index()
    style.tall_table("labels", table, hide_index=True, column_config=widths)


def words_of_labels(data: Dataset, split: Split) -> None:
    if not (texts := data.X.attrs.get(MARKED_AS_TEXT)):
        return
    st.markdown(
        "**Each label's most telling words**",
        help="The words that are best correlated with the label in the training rows.",
    )
    column = texts[0]
    if len(texts) > 1:
        column = st.selectbox("Text column", texts, key=source_picker.fresh("telling"))
    labels = statistics.label_frequencies(data).index
    table = {"label": labels, "words": labels.map(_telling_words(data, column, split.train))}
    wide = {"words": st.column_config.TextColumn(width="large")}
    st.dataframe(table, hide_index=True, column_config=wide)


@st.cache_data(max_entries=16, show_spinner=False, hash_funcs={Dataset: snapshot.digest})
def _telling_words(data: Dataset, column: str, rows: np.ndarray) -> dict[str, str]:
    return {label: ", ".join(own) for label, own in telling_words(data, column, rows).items()}


def pick_labels(frequencies: pd.DataFrame, key: str) -> list[str]:
    """Return the labels to chart. Where there are too many, the visitor may choose."""
    commonest = list(frequencies.index[:CHARTED_LABELS])
    if len(frequencies) <= CHARTED_LABELS:
        return commonest
    chosen = st.multiselect(
        "Labels to chart",
        frequencies.index,
        max_selections=CHARTED_LABELS,
        placeholder=f"The {CHARTED_LABELS} commonest of {len(frequencies):,}. Pick others",
        label_visibility="collapsed",
        key=source_picker.fresh(key),
    )
    return chosen or commonest


def label_sets(data: Dataset) -> None:
    summary = statistics.summarise(data)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        for figure, meaning in (
            (f"Cardinality **{summary.cardinality:.3f}**", "The mean number of labels in a row."),
            (f"Density **{summary.density:.3f}**", "The share of all labels that a row has."),
            (f"Label sets **{summary.distinct_sets:,}**", "How many combinations of labels occur."),
        ):
            st.markdown(figure, help=meaning, width="content")
        charted = pick_labels(statistics.label_frequencies(data), "charted")
    commonest, both = st.columns(2)
    with both:
        style.chart(_pair_chart(data, charted))
    sets = statistics.label_sets(data, top=100)
    if sets.empty:
        commonest.markdown("No row has all of its labels known, so there are no sets to count.")
        return
    sets["labels"] = [", ".join(names) or "(no label)" for names in sets["labels"]]
    with commonest:
        st.caption(f"The {len(sets)} commonest combinations of labels")
        style.tall_table("sets", sets, hide_index=True, column_config=_share_bar(sets))


def _share_bar(table: pd.DataFrame) -> dict[str, Any]:
    most = float(table["share"].max()) or 1.0
    bar = st.column_config.ProgressColumn(
        width=110, format="percent", max_value=most, color=PALETTE[0]
    )
    return {"rows": st.column_config.NumberColumn(width=55, format="localized"), "share": bar}


def rows(data: Dataset, split: Split) -> None:
    shown, width = np.arange(min(len(data.X), PREVIEW_ROWS)), data.X.shape[1]
    use = np.full(len(data.Y), "unknown labels", object)
    use[split.train], use[split.test] = "training", "held out"
    names = data.Y.columns.to_numpy()
    listed = [", ".join(names[row == 1]) for row in data.Y.iloc[shown].to_numpy()]
    table = row_table.preview(data, shown, {"use": use[shown], "labels": listed})
    st.caption(
        f"As they were read: the first {len(shown):,} of {len(data.X):,} rows"
        + f", and {row_table.MOST_COLUMNS} of {width:,} features" * (width > row_table.MOST_COLUMNS)
    )
    st.dataframe(table, placeholder="")


def columns(data: Dataset) -> None:
    if (reading := data.reading) is not None:
        read_as = (
            dict(reading.kinds)
            | {name: f"{reading.kinds[name]}: {own}" for name, own in _answers(data).items()}
            | {name: f"left out: {why}" for name, why in reading.left_out.items()}
        )
        table = pd.DataFrame({"column": list(read_as), "read as": list(read_as.values())})
        style.tall_table("columns", table, hide_index=True)


def _answers(data: Dataset) -> dict[str, str]:
    """Return each ordered feature's order, and each list's commonest items."""
    found = {}
    for name, kind in data.reading.kinds.items() if data.reading else ():
        if kind == "ordered" and name in data.X:
            found[name] = " < ".join(data.X[name].cat.categories)
        elif kind == "list" and name in data.X:
            found[name] = some(list(data.X[name].explode().value_counts().index))
    return found


def _frequency_chart(data: Dataset, frequencies: pd.DataFrame) -> go.Figure:
    chosen = list(frequencies.index)
    figure = label_grid.rows("Rows with each label", chosen, 370).add_bar(
        x=frequencies["rows"],
        y=[safe_text.chart_text(name) for name in chosen],
        orientation="h",
        marker_color=[label_colour(list(data.Y.columns), name) for name in chosen],
        customdata=frequencies["share"],
        texttemplate="%{x:,} (%{customdata:.0%})",
        textposition="outside",
        cliponaxis=False,
        hovertemplate="%{y}: %{x:,} rows<extra></extra>",
    )
    figure.update_xaxes(visible=False, range=(0, frequencies["rows"].max() or 1))
    # The margin is room for the bars' texts.
    return figure.update_layout(height=50 + 32 * len(chosen), margin_r=85)


def _pair_chart(data: Dataset, chosen: list[str]) -> go.Figure:
    pairs = statistics.co_occurrence(replace(data, Y=data.Y[chosen])).to_numpy()
    return label_grid.add_pairs(
        label_grid.rows("Rows with both labels", chosen, 370),
        chosen,
        pairs,
        pairs.astype(str),
        zmin=0,
        zmax=max(1, np.triu(pairs, 1).max()),
        colorscale=style.SHADES,
        hovertemplate="%{y} and %{x}: %{z:,} rows<extra></extra>",
    )
