"""What is in a data set: its labels, rows and columns."""

from collections import Counter
from dataclasses import replace
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mlcore.data import snapshot, statistics
from mlcore.data.dataset import Dataset
from mlcore.data.kinds.string_kinds import MARKED_AS_TEXT
from mlcore.data.splits import Split
from mlcore.evaluation.telling_words import telling_words
from mlcore.support.colours import PALETTE, label_colour
from mlcore.support.messages import some
from pages.ui import grid_names, live_chart, row_table, style, text_table
from pages.ui.live_chart import Figure, axis
from pages.ui.text_table import ColumnHeading
from pages.views.data import label_grid, source_picker

CHARTED_LABELS = len(PALETTE)  # Each has a colour. More labels are listed in a table.
PREVIEW_ROWS = 200
_MOST_SETS = 100
# In characters: what a table's column of labels shows without scrolling.
_NAME_WIDTH = 28
_ADJECTIVES = {"number": "numeric", "category": "categorical"}


def reading_line(data: Dataset, file_names: list[str], sheet_noun: str) -> None:
    """Say in one line how the files were read."""
    reading = data.reading
    if reading is None:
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
        live_chart.show(_frequency_chart(data, frequencies), "label counts")
        return
    st.caption(f"Rows with each label, for all {len(frequencies):,}")
    has_long_names = any(len(label) > _NAME_WIDTH for label in frequencies.index)
    # The grid would cut long names. But only it can be searched, and it copes with any length.
    if has_long_names and len(frequencies) <= row_table.MOST_ROWS:
        _wrapped_counts(frequencies)
        return
    widths = {"label": st.column_config.Column(width=175)} | _share_bar(frequencies)
    table = frequencies
    if has_long_names:
        table = grid_names.with_short_index(frequencies, _NAME_WIDTH)
    style.tall_table("labels", table.reset_index(), hide_index=True, column_config=widths)


def _wrapped_counts(frequencies: pd.DataFrame) -> None:
    headings = [ColumnHeading("label", 3.5), ColumnHeading("rows", 1), ColumnHeading("share", 1)]
    cells = (
        [escape(label), f"{n_rows:,}", f"{share:.1%}"]
        for label, n_rows, share in frequencies[["rows", "share"]].itertuples()
    )
    text_table.show(headings, cells)


def words_of_labels(data: Dataset, split: Split) -> None:
    if not (texts := data.X.attrs.get(MARKED_AS_TEXT)):
        return
    st.markdown(
        "**Each label's most telling words**",
        help="The words that go most closely with the label in the training rows.",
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
    return {label: ", ".join(words) for label, words in telling_words(data, column, rows).items()}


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
        live_chart.show(_pair_chart(data, charted), "label pairs")
    sets = statistics.label_sets(data, top=_MOST_SETS)
    if sets.empty:
        commonest.markdown("No row has all of its labels known, so there are no sets to count.")
        return
    short = grid_names.shortened(data.Y.columns, _NAME_WIDTH)
    sets["labels"] = [
        ", ".join(short[name] for name in names) or "(no label)" for names in sets["labels"]
    ]
    with commonest:
        st.caption(f"The {len(sets)} commonest combinations of labels")
        widths = {"labels": st.column_config.Column(width=240)} | _share_bar(sets)
        style.tall_table("sets", sets, hide_index=True, column_config=widths)


def _share_bar(table: pd.DataFrame) -> dict[str, Any]:
    """Return the `column_config` of a count of rows, and of their share as a bar."""
    most = float(table["share"].max()) or 1.0
    bar = st.column_config.ProgressColumn(
        width=110, format="percent", max_value=most, color=PALETTE[0]
    )
    return {"rows": st.column_config.NumberColumn(width=55, format="localized"), "share": bar}


def rows(data: Dataset, split: Split) -> None:
    """Show the first rows as they were read, each with its labels and what it is used for."""
    shown = np.arange(min(len(data.X), PREVIEW_ROWS))
    use = np.full(len(data.Y), "unknown labels", object)
    use[split.train] = "training"
    use[split.test] = "held out"
    labels = data.Y.columns.to_numpy()
    label_lists = [", ".join(labels[row == 1]) for row in data.Y.iloc[shown].to_numpy()]
    table = row_table.preview(data, shown, {"use": use[shown], "labels": label_lists})
    caption = f"As they were read: the first {len(shown):,} of {len(data.X):,} rows"
    if data.X.shape[1] > row_table.MOST_COLUMNS:
        caption += f", and {row_table.MOST_COLUMNS} of {data.X.shape[1]:,} features"
    st.caption(caption)
    st.dataframe(table, placeholder="")


def columns(data: Dataset) -> None:
    """Show what each column was read as."""
    reading = data.reading
    if reading is None:
        return
    read_as: dict[str, str] = dict(reading.kinds)
    for name, answers in _answers(data).items():
        read_as[name] += f": {answers}"
    for name, reason in reading.left_out.items():
        read_as[name] = f"left out: {reason}"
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


def _frequency_chart(data: Dataset, frequencies: pd.DataFrame) -> Figure:
    labels = list(frequencies.index)
    counts = frequencies["rows"].tolist()
    shares = frequencies["share"].tolist()
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": counts,
        "y": list(range(len(labels))),
        "marker": {"color": [label_colour(list(data.Y.columns), name) for name in labels]},
        "customdata": shares,
        "texttemplate": "%{x:,} (%{customdata:.0%})",
        "textposition": "outside",
        "cliponaxis": False,
        "hovertext": [label_grid.hover_name(label) for label in labels],
        "hovertemplate": "%{hovertext}: %{x:,} rows<extra></extra>",
        "meta": {"columns": {"label": labels, "rows": counts, "share": shares}},
    }
    margin = {"l": 0, "r": 85, "t": 30, "b": 0}  # On the right is room for the bars' texts.
    return label_grid.rows(
        [bars],
        "Rows with each label",
        labels,
        height=margin["t"] + label_grid.ROW_HEIGHT * len(labels),
        margin=margin,
        xaxis=axis(visible=False, range=(0, max(counts) or 1)),
    )


def _pair_chart(data: Dataset, labels: list[str]) -> Figure:
    counts = statistics.co_occurrence(replace(data, Y=data.Y[labels])).to_numpy()
    return label_grid.pairs(
        "Rows with both labels",
        labels,
        {"rows with both": counts},
        counts.astype(str),
        zmin=0,
        zmax=max(1, np.triu(counts, 1).max()),
        colorscale=list(enumerate(style.SHADES)),
        hovertemplate="%{text}: %{z:,} rows<extra></extra>",
    )
