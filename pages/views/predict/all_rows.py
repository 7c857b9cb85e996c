"""A file's rows with their labels and probabilities, to sort and to download."""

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
MOST_LABELS = 12
# A probability takes about 20 bytes of CSV, and the server holds a download in memory.
MOST_DOWNLOADED = 10_000_000


def show(rules: RuleSet, data: Dataset) -> None:
    predictions = Predictions(rules, data)
    download = st.container()
    notices = Notices(predictions.notices)
    if predictions.data.aside is not None:
        warn_of_changed_cells(predictions.data.aside, notices)
    if undecided := explanation.left_to_a_person(rules):
        notices.say(f"Left to a person, and so predicted for no row: {named(undecided)}.")
    safe_text.show_dangers(notices.sentences())
    safe_text.show_facts(notices.sentences())
    st.caption(f"{rules.how_rules_combine} Click a heading to sort all the rows by it.")
    labels = _choose_labels(predictions)
    with download:
        _offer_download(predictions, labels)
    probabilities = predictions.probabilities(labels)
    table = _table(predictions, probabilities)
    formats = grid_names.headings(name for name in table.columns if name not in probabilities)
    short = grid_names.shortened(rules.labels)
    for label, name in zip(labels, probabilities.columns, strict=True):
        # Only the display is rounded, so rows that look tied still sort in their true order.
        formats[name] = st.column_config.NumberColumn(probability_name(short[label]), format="%.4f")
    # Left to themselves, long lists would push the probabilities out of view.
    formats["predicted"] = st.column_config.Column(width=170)
    formats[REASONS] = st.column_config.Column(width=220)
    style.tall_table("predictions", table, placeholder="", column_config=formats, lazy=True)


def _choose_labels(predictions: Predictions) -> list[str]:
    """Return the labels whose probabilities are shown. Of many, it starts with the most given."""
    labels = list(predictions.rules.labels) if is_measured(predictions.rules) else []
    if len(labels) <= MOST_LABELS:
        return labels
    most_given = labels[predictions.given.sum(axis=0).argmax()]
    return st.multiselect("Probabilities of", labels, [most_given], max_selections=MOST_LABELS)


def _offer_download(predictions: Predictions, shown: list[str]) -> None:
    has_any = is_measured(predictions.rules)
    has_all = has_any and predictions.given.size <= MOST_DOWNLOADED
    labels = list(predictions.rules.labels) if has_all else shown
    title = f"Download {counted(len(predictions.given), 'row')} with predictions"
    session.download_button(
        title, "predictions.csv", lambda: to_csv(predictions.table(labels)), type="primary"
    )
    if has_any and len(labels) < len(predictions.rules.labels):
        st.caption(
            "With so many rows and labels, the download has only the probabilities that are chosen "
            "below. For all of them, run `rulescope predict --probabilities`."
        )


def _table(predictions: Predictions, probabilities: pd.DataFrame) -> pd.DataFrame:
    """Put the answers before the features. Only the row's number stays in view on scrolling."""
    labels, rows = predictions.rules.labels, np.arange(len(predictions.given))
    listed = grid_names.label_lists(labels, predictions.given)
    reasons = predictions.reasons_naming(grid_names.shortened(labels))
    numbers = pd.Index(rows + 1, name="row")
    in_words = pd.DataFrame({"predicted": listed, REASONS: reasons}, numbers)
    answers = pd.concat([in_words, probabilities.set_axis(numbers)], axis=1)
    features = row_table.preview(predictions.data, rows, {"row": numbers}).set_axis(numbers)
    features = told_apart(features, {"row", *answers.columns})
    n_ids = 0 if predictions.data.aside is None else min(1, predictions.data.aside.shape[1])
    return pd.concat([features.iloc[:, :n_ids], answers, features.iloc[:, n_ids:]], axis=1)
