"""How good a model is, in a few figures that need no training to read."""

import math
from typing import NamedTuple

import numpy as np

from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.performance import resampled_scores
from mlcore.metrics.uncertainty import Estimate, Share
from mlcore.support.messages import counted
from mlcore.support.remembering import remembered

NO_FIGURE = "–"


class KeyFigure(NamedTuple):
    """A figure as it is shown. None of its texts holds a user's words."""

    title: str
    value: str
    interval: str
    detail: str
    meaning: str


@remembered
def key_figures(tried: Inspection) -> list[KeyFigure]:
    """Return the figures of the fairer rows that suit the model, and last its size."""
    counts, rules = tried.counts(tried.parts[0]), tried.rules
    if len(rules.labels) == 1:
        figures = _of_one_label(tried)
    elif tried.target == "classes":
        figures = [_share("Right", counts.recall, "rows", "The rows that get their true class.")]
    else:
        found = "Of the labels that the rows have, those that the rules give them: the recall."
        right = "Of the labels that the rules give, those that are true: the precision."
        figures = [
            _share("Found", counts.recall, "true labels", found),
            _share("Right", counts.precision, "labels given", right),
        ]
    size = KeyFigure(
        title="Size",
        value=counted(len(rules), "rule"),
        interval="",
        detail=counted(rules.n_conditions, "condition"),
        meaning="How much there is to read.",
    )
    return [*figures, size]


def percent(share: float) -> str:
    """Write a share. It is 0% or 100% only if it is exactly that."""
    if math.isnan(share):
        return NO_FIGURE
    if share in (0, 1) or 0.01 <= share <= 0.99:
        return f"{share:.0%}"
    return f"{min(max(share, 0.001), 0.999):.1%}"


def share_interval(share: Estimate) -> str:
    if math.isnan(share.value):
        return ""
    _, low, high = np.round(share, 9)
    return f"{percent(low).removesuffix('%')}–{percent(high)}"


def share_text(share: Estimate) -> str:
    """Write a share with its interval, as in 33% (27–40%)."""
    interval = share_interval(share)
    return f"{percent(share.value)} ({interval})" if interval else NO_FIGURE


def counts_text(share: Share) -> str:
    return f"{share.hits:,.0f} of {share.tries:,.0f}"


def interval_text(estimate: Estimate, form: str) -> str:
    """Resamples that all agree say only that the rows are too few or too alike, so give none."""
    _, low, high = estimate
    return f"{low:{form}}–{high:{form}}" if low < high else ""


def _of_one_label(tried: Inspection) -> list[KeyFigure]:
    part = tried.parts[0]
    counts, scored = tried.counts(part), tried.scored(part)
    lift = scored.estimate(resampled_scores.lift(counts))
    auc = scored.estimate(resampled_scores.auc(counts, tried.probabilities(part)[:, 0]))
    meanings = {
        "Caught": "Of the rows that have the label, those that the rules flag: the recall.",
        "Missed": "Of the rows that have the label, those that the rules do not flag.",
        "Flagged": "Of all rows, those that the rules give the label to.",
        "Right": "Of the flagged rows, those that have the label: the precision.",
        "Lift": "How many times as common the label is among flagged rows as among all rows.",
        "AUC": "How often a row with the label gets a higher probability than one without it.",
    }
    shares = {
        "Caught": counts.recall,
        "Missed": counts.recall.opposite,
        "Flagged": counts.flagged,
        "Right": counts.precision,
    }
    return [
        *(_share(title, share, "", meanings[title]) for title, share in shares.items()),
        _number("Lift", lift, ".1f", "chance gives 1", meanings["Lift"]),
        _number("AUC", auc, ".2f", "chance gives 0.5", meanings["AUC"]),
    ]


def _share(title: str, share: Share, of_what: str, meaning: str) -> KeyFigure:
    return KeyFigure(
        title=title,
        value=percent(share.value),
        interval=share_interval(share.estimate),
        detail=f"{counts_text(share)} {of_what}".strip(),
        meaning=meaning,
    )


def _number(title: str, estimate: Estimate, form: str, detail: str, meaning: str) -> KeyFigure:
    return KeyFigure(
        title=title,
        value=NO_FIGURE if math.isnan(estimate.value) else f"{estimate.value:{form}}",
        interval=interval_text(estimate, form),
        detail=detail,
        meaning=meaning,
    )
