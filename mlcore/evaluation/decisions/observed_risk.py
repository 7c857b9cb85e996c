"""A scorecard's risks beside what became of the rows that had each total."""

import numpy as np
import pandas as pd

from mlcore.evaluation.inspection import Inspection


def observed_risk(tried: Inspection) -> pd.DataFrame:
    """Return the rules' `risk_table`, with the `rows` that have such a total and their `share`.

    The share is of those that have the label, and is NaN where there are none. The rows are the
    fairer ones whose label is known, and count by their weights.
    """
    table = tried.rules.risk_table()
    rows = tried.rows(tried.fairer_part)
    rows = rows[tried.known[rows, 0]]
    weights = np.ones(len(rows)) if tried.weights is None else tried.weights[rows]
    totals = tried.rules.tally(tried.fired[rows])[:, 0]
    band_of_row = np.searchsorted(table.to_points, totals)
    table["rows"] = np.bincount(band_of_row, weights, minlength=len(table))
    with_label = np.bincount(band_of_row, weights * tried.truth[rows, 0], minlength=len(table))
    return table.assign(share=with_label / table.rows)
