"""The Decision tab: the cut-off from which a label is given, and what the mistakes cost."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evaluation.decisions import cut_off_steps
from mlcore.evaluation.inspection import PART_NAMES, Inspection
from mlcore.evaluation.performance.verdict import percent
from mlcore.rules.editing import Draft
from mlcore.rules.guidance.statements import Guidance
from mlcore.rules.guidance.text import promise_line
from mlcore.rules.ruleset import Decision
from mlcore.runs.editing.editor import RuleEditor
from pages.state import guiding, session
from pages.state.visit import MISS_COST
from pages.ui import controls, live_chart
from pages.views.rules import decision_charts, edit_controls
from pages.views.shared import verdict_view

_CUT_OFF_HELP = (
    "A row gets a label if its probability reaches this. The slider stops only where the answers "
    "change. Moving it is an edit: it can be undone, and the Predict page and the downloads use it."
)
_OTHER_WAYS_HELP = (
    "Thresholds are tuned for a score, on training rows alone. GFM gives each row the labels with "
    "the best expected F1 for that row. Top k gives each row its k likeliest labels."
)


def show(editor: RuleEditor) -> None:
    rules = editor.rules
    guidance = _guidance_in_force(editor)
    is_set_by_guidance = _is_set_by_guidance(editor, guidance)
    if rules.voting_kind.is_ordered or editor.learned.target == "classes":
        left, right = st.columns([8, 3], gap="medium")
        left.text(f"{rules.how_rules_combine} So there is no cut-off to move.")
    else:
        left, middle, right = st.columns([5, 3, 3], gap="medium")
        guided_cost = guidance.miss_cost(*rules.labels)
        miss_cost = session.visit().miss_cost or guided_cost
        with left:
            if is_set_by_guidance:
                _show_promises(guidance)
            else:
                _show_cut_off(editor, miss_cost)
            if rules.decision != (as_learned := editor.learned.rules.decision):
                st.button("Decide as learned", on_click=partial(_deciding(editor), as_learned))
        with middle:
            _show_cost(editor.current, miss_cost)
            if miss_cost is not None and not is_set_by_guidance:
                _show_cheapest(editor.current, miss_cost)
            if miss_cost is not None and miss_cost != guided_cost:
                _offer_to_learn(editor, miss_cost)
    if rules.voting_kind.has_points and len(rules.labels) > 1 and not is_set_by_guidance:
        with left:
            _show_other_ways(editor)
    with right:
        _show_calibration(editor.current)


def _guidance_in_force(editor: RuleEditor) -> Guidance:
    """Return the guidance that the rules were learned under, or a model file's promises."""
    visit = session.visit()
    if visit.model_file:
        return guiding.promised_by(visit.model_file.saved)
    if visit.run is None:
        return Guidance()
    return guiding.learned_under(visit.run, editor.generation)


def _is_set_by_guidance(editor: RuleEditor, guidance: Guidance) -> bool:
    """Whether any other decision would break a promise, or give a label that is left to a person.

    One cost for all labels promises nothing: the tab shows what each cut-off would cost.
    """
    rules = editor.learned.rules
    if rules.withheld or any(promise.measure != "miss_cost" for promise in guidance.promises):
        return True
    return bool(guidance.promises) and guidance.miss_cost(*rules.labels) is None


def _show_promises(guidance: Guidance) -> None:
    st.markdown("**The guidance decides when a label is given**")
    if not guidance.promises:
        st.markdown("These rules were learned to give some labels to no row.")
    for promise in guidance.promises:
        whom = "each label" if promise.label is None else promise.label
        st.text(f"Line {promise.line} asks for {promise.wish}, for {whom}.")
    st.caption(
        "One cut-off for all labels would undo that, so there is none to move here. To flag more "
        "rows or fewer, change the guidance and learn again."
    )


def _show_cut_off(editor: RuleEditor, miss_cost: float | None) -> None:
    tried = editor.current
    rules = tried.rules
    steps = cut_off_steps.steps(tried)
    if len(steps) > 1:
        decide = _deciding(editor)
        st.select_slider(
            "Cut-off",
            steps,
            format_func=percent,
            help=_CUT_OFF_HELP,
            **controls.showing(
                "cut_off",
                cut_off_steps.current_step(tried),
                lambda new: decide(Decision(cut_off=new)),
            ),
        )
        live_chart.show(decision_charts.by_cut_off(tried, miss_cost), "by cut-off")
    else:
        st.markdown("Every cut-off gives the same answers, so there is none to move.")
    if rules.ranks_labels:
        st.caption(f"The decision is now {rules.decision.title}, and not a cut-off.")
    elif not rules.voting_kind.has_points:
        st.caption(
            "With this voting, a cut-off only switches off the weaker rules. To flag more rows, "
            "type the cost of a miss and learn again."
        )
    if not session.visit().model_file:
        st.caption(
            "To give a label only where that is safe, add `PRECISION 0.9` to the guidance on the "
            "Rules tab, and learn again."
        )


def _deciding(editor: RuleEditor) -> Callable[[Decision], None]:
    """Return a callback that switches the rules to the decision that it is given."""
    return session.editing(editor, lambda edited, new: edited.draft.decide_by(new), by_place=False)


def _show_cost(tried: Inspection, miss_cost: float | None) -> None:
    assert MISS_COST.limits is not None
    least, most = MISS_COST.limits
    st.number_input(
        MISS_COST.title,
        min_value=min(least, miss_cost or least),  # The guidance may name any cost.
        max_value=max(most, miss_cost or most),
        value=None,
        step=1.0,
        format="%g",
        placeholder="Type a cost, such as 5",
        help=MISS_COST.help,
        **controls.showing("miss_cost", miss_cost, partial(setattr, session.visit(), "miss_cost")),
    )
    part = tried.fairer_part
    flagged = percent(tried.counts(part).flagged.value)
    mistakes = verdict_view.mistakes_sentence(tried, miss_cost)
    st.markdown(f"**{flagged}** of the {PART_NAMES[part]} rows are flagged. {mistakes}")


def _show_cheapest(tried: Inspection, miss_cost: float) -> None:
    cheaper = cut_off_steps.cheaper_step(tried, miss_cost)
    if cheaper is None:
        st.markdown("On training rows, no other cut-off costs less.")
    else:
        st.markdown(f"On training rows, a cut-off of **{percent(cheaper)}** costs least.")


def _offer_to_learn(editor: RuleEditor, miss_cost: float) -> None:
    visit = session.visit()
    notes = guiding.notes(visit)
    if notes and notes.can_obey(promise_line(None, "miss_cost", miss_cost)):
        st.button(
            "Learn again for this cost",
            help="This adds MISS COSTS to the guidance. The learner then chooses the cut-off, "
            "from training rows alone.",
            on_click=session.doing(guiding.learn_for_cost, visit, notes.run, editor, miss_cost),
        )


def _show_other_ways(editor: RuleEditor) -> None:
    def take_top(draft: Draft, k: int) -> None:
        draft.decide_by(Decision("top", k=k))

    fold = st.expander("Other ways to decide", key="other_decisions", on_change="rerun")
    if not fold.open:
        return
    in_force = editor.rules.decision
    k = in_force.k or editor.draft.best_k(editor.objective)
    # Macro F1 alone has a threshold for each label, so it is listed after the others.
    objectives = sorted(OBJECTIVES, key=lambda name: name == "macro_f1")
    choices = [
        editor.draft.learned.decision,
        *(Decision(objective=name) for name in objectives),
        Decision("gfm"),
        Decision("top", k=k),
        in_force,
    ]
    with fold, st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Decide by",
            list(dict.fromkeys(choices)),
            format_func=lambda choice: choice.title,
            help=_OTHER_WAYS_HELP,
            **edit_controls.widget_options(editor, "decision", in_force, Draft.decide_by),
        )
        if in_force.by == "top":
            controls.number(
                "Labels for each row",
                edit_controls.widget_key(editor, "top_k"),
                k,
                edit_controls.on_new_value(editor, take_top),
                min_value=1,
                max_value=len(editor.rules.labels),
                width=160,
            )


def _show_calibration(tried: Inspection) -> None:
    st.markdown("**Can the probabilities be believed?**")
    live_chart.show(decision_charts.calibration(tried), "calibration")
    st.caption(
        "They can if the dots lie on the dashed line: a label that is given 30% is then there 30% "
        f"of the time. These are {PART_NAMES[tried.fairer_part]} rows, with 95% intervals."
    )
