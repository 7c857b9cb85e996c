"""Drawing the line: the cut-off from which a label is given, and what its mistakes cost."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evaluation.decisions import cut_offs
from mlcore.evaluation.inspection import PART_NAMES
from mlcore.evaluation.performance import verdict
from mlcore.rules.editing import Draft
from mlcore.rules.guidance.text import promise_line
from mlcore.rules.ruleset import Decision
from mlcore.runs.editing.editor import RuleEditor
from pages.state import guiding, session
from pages.state.guiding import Notes
from pages.ui import controls, live_chart
from pages.views.rules import decision_charts, edit_controls
from pages.views.shared import verdict_view

_CUT_OFF_HELP = (
    "A row gets a label if its probability reaches this. Moving it is an edit: it can be undone, "
    "and the Predict page and the downloads use it."
)
_OTHER_WAYS_HELP = (
    "Thresholds are tuned for a score, on training rows alone. GFM gives each row the labels with "
    "the best expected F1 for that row. Top k gives each row its k likeliest labels."
)
# The field needs some least value above 0.
_LEAST_COST = 0.001


def show(editor: RuleEditor) -> None:
    tried, rules = editor.current, editor.rules
    if rules.voting_kind.is_ordered or editor.learned.target == "classes":
        line, belief = st.columns([8, 3], gap="medium")
        line.text(f"{rules.how_rules_combine} So there is no cut-off to move.")
    else:
        line, cost, belief = st.columns([5, 3, 3], gap="medium")
        _draw_the_line(editor, line, cost)
    if rules.voting_kind.has_points and len(rules.labels) > 1:
        with line:
            _other_ways(editor)
    with belief:
        st.markdown("**Can the probabilities be believed?**")
        live_chart.show(decision_charts.calibration(tried), "calibration")
        st.caption(
            "On the dashed line, a label with a probability of 30% is there 30% of the time. The "
            f"figures are of {PART_NAMES[tried.parts[0]]} rows, and the bars are 95% intervals."
        )


def _draw_the_line(editor: RuleEditor, line: DeltaGenerator, cost: DeltaGenerator) -> None:
    tried, visit = editor.current, session.visit()
    notes = guiding.notes(visit)
    asked_cost = notes.guidance.miss_cost(*tried.rules.labels) if notes else None
    miss_cost = visit.miss_cost or asked_cost or 1.0
    with line:
        _handle(editor)
        live_chart.show(decision_charts.by_cut_off(tried, miss_cost), "by cut-off")
        if tried.rules.ranks_labels:
            st.caption(f"The decision is now {tried.rules.decision.title}, and not a cut-off.")
        if notes and notes.guidance.promises:
            st.caption(
                "Your guidance gives each label a cut-off of its own, so the slider is only a "
                "rough guide. Moving it replaces them all, also for labels left to a person."
            )
        if not tried.rules.voting_kind.has_points:
            st.caption(
                "With this voting, a cut-off can only switch off weaker rules. To flag more rows, "
                "raise the cost of a miss and learn again, or use weighted voting."
            )
    with cost:
        _cost_field(miss_cost)
        flagged = verdict.percent(tried.counts(tried.parts[0]).flagged.value)
        st.markdown(
            f"**{flagged}** of the rows are flagged. {verdict_view.mistakes(tried, miss_cost)}"
        )
        cheapest = verdict.percent(cut_offs.cheapest(tried, miss_cost))
        st.markdown(f"On training rows, the cheapest cut-off is **{cheapest}**.")
        if notes and miss_cost != asked_cost:
            _offer_to_learn(editor, notes, miss_cost)
        if tried.rules.decision != (learned := editor.learned.rules.decision):
            st.button("Decide as learned", on_click=partial(_deciding(editor), learned))


def _handle(editor: RuleEditor) -> None:
    decide = _deciding(editor)
    st.select_slider(
        "Cut-off",
        cut_offs.CUT_OFFS,
        format_func=verdict.percent,
        help=_CUT_OFF_HELP,
        **controls.showing(
            "cut_off", cut_offs.nearest(editor.current), lambda new: decide(Decision(cut_off=new))
        ),
    )


def _deciding(editor: RuleEditor) -> Callable[[Decision], None]:
    return session.editing(editor, lambda edited, new: edited.draft.decide_by(new), by_place=False)


def _cost_field(miss_cost: float) -> None:
    controls.number(
        "False alarms that one miss is worth",
        "miss_cost",
        miss_cost,
        partial(setattr, session.visit(), "miss_cost"),
        min_value=min(_LEAST_COST, miss_cost),
        step=1.0,
        format="%g",
    )


def _offer_to_learn(editor: RuleEditor, notes: Notes, miss_cost: float) -> None:
    if notes.can_obey(promise_line(None, "miss_cost", miss_cost)):
        learn = session.doing(guiding.learn_for_cost, session.visit(), notes.run, editor, miss_cost)
        st.button(
            "Learn again for this cost",
            help="This adds MISS COSTS to the guidance. The learner then chooses the cut-off, "
            "from training rows alone.",
            on_click=learn,
        )


def _other_ways(editor: RuleEditor) -> None:
    def take_top(draft: Draft, k: int) -> None:
        draft.decide_by(Decision("top", k=k))

    draft, in_force = editor.draft, editor.rules.decision
    fold = st.expander("Other ways to decide", key="other_decisions", on_change="rerun")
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
