"""What a label's column of probabilities is called, in every table that has one."""

from collections.abc import Sequence

from mlcore.data.answer_columns import PROBABILITY
from mlcore.support.messages import in_full


def probability_name(label: str) -> str:
    return PROBABILITY + label


def name_clash(labels: Sequence[str]) -> str | None:
    """Say why a table could not have a column for each label and for its probability, if so."""
    taken = set(labels)
    for label in labels:
        if (name := probability_name(label)) in taken:
            return (
                f"The label {in_full(name)} has the name that the probability of {in_full(label)} "
                "needs. Rename one of them and learn again, or leave out the probabilities."
            )
    return None
