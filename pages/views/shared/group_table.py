"""A model's figures in each group of rows, as a table for a page and for the report."""

from html import escape

from mlcore.evaluation.inspection import PART_NAMES, Inspection
from mlcore.evaluation.performance import breakdown, verdict
from mlcore.evaluation.performance.row_counts import RowCounts
from mlcore.metrics.uncertainty import Share
from mlcore.support.messages import counted
from pages.ui import style

CSS = f"""
.groups {{ border-collapse: collapse; width: 100%; font-size: 0.88rem; }}
.groups :is(th, td) {{ padding: 0.2rem 0.5rem; border-bottom: 1px solid #8883; text-align: left;
  vertical-align: top; }}
.groups :is(th, td):first-child {{ overflow-wrap: anywhere; min-width: 5rem; }}
.groups small {{ opacity: 0.75; white-space: nowrap; }}
.groups tr:last-child {{ font-weight: 600; }}
.groups .range {{ position: relative; height: 6px; margin: 2px 0; background: #8882; }}
.groups .range > * {{ position: absolute; height: 100%; background: {style.HELD_OUT}66; }}
.groups .range > b {{ width: 3px; margin-left: -1.5px; background: {style.HELD_OUT}; }}
"""


def html(tried: Inspection, column: str, label: str | None = None) -> str:
    """Return a table with a line for each group of a column, and a last one for all the rows."""
    part = tried.fairer_part
    # By a heading, the property of `RowCounts` that is shown below it.
    if label is not None or len(tried.rules.labels) == 1:
        measures = {"Caught": "recall", "Right": "precision", "Flagged": "flagged"}
    elif tried.target == "classes":
        measures = {"Right": "recall"}
    else:
        measures = {"Found": "recall", "Right": "precision"}

    def line(title: str, counts: RowCounts) -> str:
        cells = [escape(title), f"{len(counts.hits):,}"]
        cells += [_cell(getattr(counts, measure)) for measure in measures.values()]
        return "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"

    lines = [line(*segment) for segment in breakdown.by_column(tried, column, label)]
    lines.append(line(f"All {PART_NAMES[part]} rows", tried.counts(part, label)))
    head = "".join(f"<th>{escape(title)}</th>" for title in (column, "Rows", *measures))
    return f'<table class="groups" data-testid="groups"><tr>{head}</tr>{"".join(lines)}</table>'


def search_summary(tried: Inspection) -> str:
    """Say how many groups were searched for failures, and whether any stood out."""
    findings, n_segments, n_columns = breakdown.search(tried)
    looked_at = f"{counted(n_segments, 'group')} of rows, made from {counted(n_columns, 'column')}"
    if findings:
        return f"Of {looked_at}, these do worst, by more than chance could explain."
    return f"Of {looked_at}, none does clearly worse than the rest."


def _cell(share: Share) -> str:
    """Return a share in figures, above a bar that shows its interval."""
    if not share.tries:
        return verdict.NO_FIGURE
    value, low, high = share.estimate
    return (
        f"{verdict.share_text(share.estimate)} <small>{verdict.counts_text(share)}</small>"
        f'<div class="range"><i style="left: {low:.1%}; width: {high - low:.1%}"></i>'
        f'<b style="left: {value:.1%}"></b></div>'
    )
