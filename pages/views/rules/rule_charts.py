"""Where a rule's thresholds lie among the data."""

from typing import Any

from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.rule_review.compared_values import compared_with
from mlcore.evaluation.rule_review.distributions import value_shares
from mlcore.rules.expressions import Term
from mlcore.rules.ruleset import Rule
from mlcore.rules.text.printing import term_text
from mlcore.support.colours import PALETTE, label_colour
from pages.ui import live_chart, safe_text, style
from pages.ui.live_chart import Figure, axis, figure

# In pixels: the chart below its title, and what long names take besides, when they stand upright.
HEIGHT, _LONG_NAMES_HEIGHT = 200, 90
# In characters: a title of this width fits in half of a rule's panel.
_TITLE_WIDTH = 32
KEY = "Dashed lines and ◆ mark the values that the rule tests."


def distribution(tried: Inspection, rule: Rule, subject: str | Term) -> Figure:
    """Draw a feature's or a formula's training values, in rows with and without a rule's labels."""
    shares, constants = value_shares(tried, rule, subject), compared_with(rule, subject)
    kind = next((c.kind for c in tried.rules.used_columns if c.name == subject), "number")
    values, name = shares.index.tolist(), title_of(subject)
    if kind in ("number", "date"):
        places, along, lines = values, axis(), [*map(_dashed_line, constants)]
        what = "value, or middle of its bin"
    else:
        places, along, lines = list(range(len(values))), _named_axis(values, constants), []
        what = "value"
    labels = tried.claim(rule)[0]
    groups = {
        "with": (f"rows with {' and '.join(labels)}", label_colour(tried.rules.labels, labels[0])),
        "others": ("other rows", style.BASELINE),
    }
    bars = []
    for column, (group, colour) in groups.items():
        heights = shares[column].tolist()
        table = {"rows": group, "feature": name, what: values, "share of those rows": heights}
        bars.append(
            {"type": "bar", "x": places, "y": heights, "marker": {"color": colour}}
            | {"name": safe_text.tick_text(group), "meta": {"columns": table}}
        )
    top = 12 + 18 * len(safe_text.wrapped(name, _TITLE_WIDTH))
    has_long_names = any(safe_text.SOFT_BREAK in text for text in along.get("ticktext", ()))
    return figure(
        bars,
        top + HEIGHT + (_LONG_NAMES_HEIGHT if has_long_names else 0),
        top=top,
        title=live_chart.title(safe_text.tick_text(name, _TITLE_WIDTH)),
        xaxis=along,
        yaxis=axis("share of rows", tickformat=".0%"),
        shapes=lines,
        meta={"file_name": f"distribution of {name}", "caption": f"Training rows. {KEY}"},
    )


def title_of(subject: str | Term) -> str:
    return subject if isinstance(subject, str) else term_text(subject)


def _dashed_line(x: Any) -> dict[str, Any]:
    ends = {"x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1}
    return {"type": "line", "line": {"color": PALETTE[5], "dash": "dash"}} | ends


def _named_axis(names: list[Any], marked: list[Any]) -> dict[str, Any]:
    return axis(
        tickvals=list(range(len(names))),
        ticktext=[safe_text.tick_text(f"◆ {name}" if name in marked else name) for name in names],
        range=(-0.7, len(names) - 0.3),
        showgrid=False,
        ticklabeloverflow="allow",  # The margin then grows, where a name would be hidden.
    )
