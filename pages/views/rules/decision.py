"""Drawing the line: the cut-off from which a label is given, and what its mistakes cost."""

import streamlit as st

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evaluation import cut_offs, verdict
from mlcore.evaluation.inspection import PART_NAMES, Inspection
from mlcore.rules.editing import Draft
from mlcore.rules.guidance_text import promise_line
from mlcore.rules.ruleset import Decision
from mlcore.runs.editing.editor import RuleEditor
from pages.state import guiding, session
from pages.state.guiding import Notes
from pages.ui import controls, style
from pages.views.rules import decision_charts, edit_controls

_CUT_OFF_HELP = (
    "A label is given if its probability is at least this. Moving it is an edit: it can be undone, "
    "and the Predict page and the downloads use it."
)
_OTHER_WAYS_HELP = (
    "Thresholds are tuned for a score, on training rows alone. GFM gives each row the labels with "
    "the best expected F1 for that row. Top k gives each row its k likeliest labels."
)
# A miss that is dearer still would put the cut-off under the lowest on offer.
_HIGHEST_COST = 1000.0


def show(editor: RuleEditor) -> None:
    tried, notes = editor.current, guiding.notes(session.visit())
    line, belief = st.columns([3, 2], gap="large")
    with line:
        _handle(editor)
        chart = st.container()
        miss_cost = _cost_controls(editor, notes)
        with chart:
            style.chart(decision_charts.by_cut_off(tried, miss_cost))
    with belief:
        st.markdown("**Can the probabilities be believed?**")
        style.chart(decision_charts.calibration(tried))
        st.caption(
            "Points on the dashed line are honest: where the rules say 30%, the label is there 30% "
            f"of the time. Both charts are of {PART_NAMES[tried.parts[0]]} rows, and the bars are "
            "95% intervals."
        )
        if tried.rules.voting_kind.has_points and len(tried.rules.labels) > 1:
            _other_ways(editor)


def _handle(editor: RuleEditor) -> None:
    def move(edited: RuleEditor, cut_off: float) -> None:
        edited.draft.decide_by(Decision(cut_off=cut_off))

    tried = editor.current
    moving = session.editing(editor, move, by_place=False)
    st.select_slider(
        "Cut-off",
        cut_offs.CUT_OFFS,
        format_func=verdict.percent,
        help=_CUT_OFF_HELP,
        **controls.showing("cut_off", cut_offs.in_force(tried), moving),
    )


def _cost_controls(editor: RuleEditor, notes: Notes | None) -> float:
    """Show what a miss costs and what follows from that, and return it."""
    tried, visit = editor.current, session.visit()
    asked = notes.guidance.miss_cost(*tried.rules.labels) if notes else None
    miss_cost = visit.miss_cost or asked or 1.0
    with st.container(horizontal=True, vertical_alignment="bottom"):
        controls.number(
            "False alarms that one miss is worth",
            "miss_cost",
            miss_cost,
            lambda cost: setattr(visit, "miss_cost", cost),
            min_value=1 / _HIGHEST_COST,
            max_value=_HIGHEST_COST,
            step=1.0,
            format="%g",
            width=240,
        )
        if (
            notes
            and miss_cost != asked
            and notes.can_obey(promise_line(None, "miss_cost", miss_cost))
        ):
            st.button(
                "Learn again for this cost",
                help="This adds MISS COSTS to the guidance. The learner then draws the line on "
                "training rows alone.",
                on_click=session.doing(guiding.learn_for_cost, visit, notes.run, editor, miss_cost),
            )
    st.markdown(_costs(tried, miss_cost))
    if notes and notes.guidance.promises:
        st.caption("A cut-off that you set here overrules the line that the guidance asks for.")
    if not tried.rules.voting_kind.has_points:
        st.caption(
            "Here a cut-off can only take rules out of use. To flag more rows than the rules do "
            "together, learn again for a dearer miss, or use weighted voting."
        )
    return miss_cost


def _costs(tried: Inspection, miss_cost: float) -> str:
    counts = tried.counts(tried.parts[0])
    recall, precision = counts.recall, counts.precision
    return (
        f"It flags **{verdict.percent(counts.flagged.value)}** of the rows, with "
        f"{precision.opposite.hits:,.0f} false alarms and {recall.opposite.hits:,.0f} misses. That "
        f"costs **{counts.cost(miss_cost):,.0f}**, against {miss_cost * recall.tries:,.0f} for "
        "flagging none. On training rows, the cheapest cut-off is "
        f"{verdict.percent(cut_offs.cheapest(tried, miss_cost))}."
    )


def _other_ways(editor: RuleEditor) -> None:
    def take_top(draft: Draft, k: int) -> None:
        draft.decide_by(Decision("top", k=k))

    draft, in_force = editor.draft, editor.rules.decision
    title = "Other ways to decide" + f": {in_force.title}" * editor.rules.ranks_labels
    fold = st.expander(title, key="other_decisions", on_change="rerun")
    if not fold.open:
        return
    k = in_force.k or draft.best_k(editor.objective)
    choices = [draft.learned.decision]
    choices += [Decision(objective=name) for name in sorted(OBJECTIVES, key="macro_f1".__eq__)]
    choices += [Decision("gfm"), Decision("top", k=k), in_force]
    with fold, st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Decide by",
            list(dict.fromkeys(choices)),
            format_func=lambda choice: choice.title,
            help=_OTHER_WAYS_HELP,
            **edit_controls.value(editor, "decision", in_force, Draft.decide_by),
        )
        if in_force.by == "top":
            controls.number(
                "Labels for each row",
                edit_controls.key(editor, "top_k"),
                k,
                edit_controls.setting(editor, take_top),
                min_value=1,
                max_value=len(editor.rules.labels),
                width=160,
            )
