"""The All rows tab: a file's rows with their labels and probabilities, to sort and to download."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mlcore.data.answer_columns import REASONS
from mlcore.data.dataset import Dataset
from mlcore.data.notices import Notices
from mlcore.rules.display.prediction_table import Predictions, told_apart, warn_of_changed_cells
from mlcore.rules.display.probability_names import probability_name
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.unmeasured import is_measured
from mlcore.support.messages import counted, named
from mlcore.support.safe_csv import to_csv
from pages.state import session
from pages.ui import grid_names, row_table, safe_text, style
from pages.views.predict import explanation

# Beyond this many columns of probabilities, finding one by scrolling is slower than choosing it.
MOST_PROBABILITY_COLUMNS = 12
# A probability takes about 20 bytes of CSV, and the server holds a download in memory.
MOST_DOWNLOADED_PROBABILITIES = 10_000_000
# In pixels. Left to themselves, long lists would push the probabilities out of view.
PREDICTED_WIDTH, REASONS_WIDTH = 170, 220


def show(rules: RuleSet, data: Dataset) -> None:
    predictions = Predictions(rules, data)
    top = st.container()  # The download goes first, but depends on the labels that are chosen.
    _show_notices(predictions)
    labels = _choose_labels(predictions)
    with top:
        _offer_download(predictions, labels)
    probabilities = predictions.probabilities(labels)
    table = _table(predictions, probabilities)

    other_columns = (name for name in table.columns if name not in probabilities)
    formats: dict[str, Any] = grid_names.headings(other_columns)
    short_names = grid_names.shortened(rules.labels)
    for label, name in zip(labels, probabilities.columns, strict=True):
        # Only the display is rounded, so rows that look tied still sort in their true order.
        title = probability_name(short_names[label])
        formats[name] = st.column_config.NumberColumn(title, format="%.4f")
    formats["predicted"] = st.column_config.Column(width=PREDICTED_WIDTH)
    formats[REASONS] = st.column_config.Column(width=REASONS_WIDTH)
    style.tall_table("predictions", table, placeholder="", column_config=formats, lazy=True)


def _show_notices(predictions: Predictions) -> None:
    notices = Notices(predictions.notices)
    if predictions.data.aside is not None:
        warn_of_changed_cells(predictions.data.aside, notices)
    if undecided := explanation.left_to_a_person(predictions.rules):
        notices.say(f"Left to a person, and so predicted for no row: {named(undecided)}.")
    safe_text.show_dangers(notices.sentences())
    safe_text.show_facts(notices.sentences())


def _choose_labels(predictions: Predictions) -> list[str]:
    """Return the labels whose probabilities are shown. Of many, the visitor chooses some."""
    if not is_measured(predictions.rules):
        return []
    labels = list(predictions.rules.labels)
    if len(labels) <= MOST_PROBABILITY_COLUMNS:
        return labels
    most_given = labels[predictions.given.sum(axis=0).argmax()]
    return st.multiselect(
        "Probabilities of", labels, [most_given], max_selections=MOST_PROBABILITY_COLUMNS
    )


def _offer_download(predictions: Predictions, shown_labels: list[str]) -> None:
    all_labels = list(predictions.rules.labels)
    if not is_measured(predictions.rules):
        labels = []
    elif predictions.given.size <= MOST_DOWNLOADED_PROBABILITIES:
        labels = all_labels
    else:
        labels = shown_labels
    title = f"Download {counted(len(predictions.given), 'row')} with predictions"
    session.download_button(
        title, "predictions.csv", lambda: to_csv(predictions.table(labels)), type="primary"
    )
    if is_measured(predictions.rules) and len(labels) < len(all_labels):
        st.caption(
            "With so many rows and labels, the download has only the probabilities that are chosen "
            "below. For all of them, run `rulescope predict --probabilities`."
        )


def _table(predictions: Predictions, probabilities: pd.DataFrame) -> pd.DataFrame:
    """Return each row's id, if it has one, then its answers, and then its other cells.

    The index is the row's number, which alone stays in view on scrolling sideways.
    """
    labels, data = predictions.rules.labels, predictions.data
    rows = np.arange(len(predictions.given))
    numbers = pd.Index(rows + 1, name="row")
    in_words = {
        "predicted": grid_names.label_lists(labels, predictions.given),
        REASONS: predictions.reasons_naming(grid_names.shortened(labels)),
    }
    answers = pd.concat([pd.DataFrame(in_words, numbers), probabilities.set_axis(numbers)], axis=1)
    cells = row_table.preview(data, rows, {"row": numbers}).set_axis(numbers)
    cells = told_apart(cells, {"row", *answers.columns})
    # The preview begins with one column that is no feature, such as an id, if the file has any.
    n_ids = 0 if data.aside is None else min(1, data.aside.shape[1])
    return pd.concat([cells.iloc[:, :n_ids], answers, cells.iloc[:, n_ids:]], axis=1)
