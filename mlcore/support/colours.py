"""A label keeps one colour everywhere."""

from collections.abc import Sequence

# Okabe and Ito's palette without its black and yellow, then some of Paul Tol's muted colours.
PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9",
    "#D55E00", "#999933", "#AA4499", "#44AA99", "#882255",
)  # fmt: skip


def label_colour(labels: Sequence[str], label: str) -> str:
    """Return a label's colour. Pass all of a data set's labels, in its order."""
    return PALETTE[labels.index(label) % len(PALETTE)]
