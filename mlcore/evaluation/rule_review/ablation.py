"""What would happen without a rule, or without one of its conditions."""

import numpy as np
import pandas as pd

from mlcore.evaluation.inspection import Inspection, Part
from mlcore.evaluation.rule_review.rule_figures import RuleFigures
from mlcore.rules.editing import without_condition
from mlcore.rules.expressions import conditions
from mlcore.rules.text.printing import expression_text
from mlcore.support.arrays import Flags


def score_without(tried: Inspection, place: int, metric: str, part: Part) -> float:
    """Score the model without the rule at some place."""
    return _score_if_covering(tried, place, np.zeros(len(tried.fired), bool), metric, part)


def condition_table(tried: Inspection, place: int, metric: str, part: Part) -> pd.DataFrame:
    """Return a rule's figures, and the model's `score`, without each condition in turn.

    The index is the text of the condition that is left out.
    """
    rule = tried.rules[place]
    texts = [expression_text(condition) for condition in conditions(rule.body)]
    covers = tried.covers([without_condition(rule.body, number) for number in range(len(texts))])
    heard = covers
    if tried.rules.voting_kind.is_ordered:
        is_decided_earlier = tried.fired[:, :place].any(axis=1)
        heard = covers & ~is_decided_earlier
    figures = [tried.figures(rule, cover, part) for cover in heard]
    table = pd.DataFrame(figures, index=texts, columns=RuleFigures._fields).drop(columns="hits")
    table["score"] = [_score_if_covering(tried, place, cover, metric, part) for cover in covers]
    return table


def _score_if_covering(
    tried: Inspection, place: int, cover: Flags, metric: str, part: Part
) -> float:
    """Score the model as if one rule covered other rows. `cover` has shape (n_rows,)."""
    rows = tried.rows(part)
    # Only the rows that the rule gains or loses are decided again.
    changed = np.flatnonzero(cover[rows] != tried.fired[rows, place])
    fired = tried.fired[rows[changed]]
    fired[:, place] = cover[rows[changed]]
    predicted = tried.predicted[rows]
    predicted[changed] = tried.rules.decide(tried.rules.tally(fired))
    return tried.score_predictions(predicted, metric, part)
