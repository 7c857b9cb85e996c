"""A scorecard's table from total points to risk, as HTML for the Rules page and the report."""

from typing import Any

import pandas as pd

from mlcore.evaluation.decisions.observed_risk import observed_risk
from mlcore.evaluation.inspection import PART_NAMES, Inspection
from mlcore.rules.display import rule_html
from mlcore.rules.ruleset import RuleSet


def html(rules: RuleSet, tried: Inspection | None = None) -> str:
    """Return the table, or "" unless the rules are a pocket scorecard.

    With `tried`, it also says how many rows had each total, and what share of them had the label.
    """
    if not (rules.is_pocket_scorecard and len(rules)):
        return ""
    titles = ["Total points", "Risk", "Label given"]
    if tried is None:
        table = rules.risk_table()
    else:
        table = observed_risk(tried)
        titles += [f"{PART_NAMES[tried.fairer_part].capitalize()} rows", "Had the label"]
    head = "".join(f"<th>{title}</th>" for title in titles)
    body = "".join(_row(band, is_observed=tried is not None) for band in table.itertuples())
    label = rule_html.chip(rules, rules.labels[0])
    return (
        f'<table class="risks" data-testid="risk-table"><caption><b>From total points to the risk '
        f"of</b> {label}</caption><thead><tr>{head}</tr></thead>{body}</table>"
    )


def _row(band: Any, is_observed: bool) -> str:
    cells = [band.Index, _risk_text(band.from_risk, band.to_risk), "yes" if band.given else "no"]
    if is_observed:
        cells += [f"{band.rows:,.0f}", "" if pd.isna(band.share) else f"{band.share:.0%}"]
    opening = '<tr class="given">' if band.given else "<tr>"
    return opening + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"


def _risk_text(lowest: float, highest: float) -> str:
    """No risk is shown as 0% or 100%, since the model is never certain."""
    low, high = _percent(lowest), _percent(highest)
    if high == "0":
        return "under 0.1%"
    if low == "100":
        return "over 99.9%"
    if low == high:
        return f"{low}%"
    if low == "0":
        return f"up to {high}%"
    return f"{low}% or more" if high == "100" else f"{low}–{high}%"


def _percent(risk: float) -> str:
    """Near either end, whole percentages would hide a doubling of the odds."""
    n_decimals = 0 if 0.02 <= risk <= 0.98 else 1
    return f"{round(100 * risk, n_decimals):g}"
