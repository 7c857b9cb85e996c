"""The Predict page: which labels does this row get, and why? Do the rules hold on this file?"""

from functools import partial

import streamlit as st

from mlcore.rules.ruleset import RuleSet
from pages.state import session
from pages.ui import safe_text, style
from pages.views.predict import all_rows, checking, one_row, rows_file, update_offer
from pages.views.predict.rows_file import OpenedRows
from pages.views.shared import evolve_button, file_pickers

visit = session.visit()


def rules_in_use() -> RuleSet | None:
    # The editor goes first: it has the edits, and the probabilities that typed rules lack.
    if editor := visit.editor:
        return editor.rules
    return visit.model_file.rules if visit.model_file else None


def show_file(rules: RuleSet, rows: OpenedRows) -> None:
    data = rows.data
    check = checking.result_for(rules, data)
    safe_text.show_answer(check.sentence, check.holds)
    if data.annotated.any():
        update_offer.show(rows.source, rows.options, is_urgent=check.holds is False)
    safe_text.show_dangers(data.notices)
    safe_text.show_facts(data.notices)
    tabs = {
        "All rows": partial(all_rows.show, rules),
        "One row": partial(one_row.show, rules),
        "Then and now": partial(checking.show_details, check),
    }
    style.tabs("predict_view", tabs, data)


def show_page() -> None:
    is_updating = visit.relearning and visit.relearning is visit.run and visit.before_update
    if is_updating:
        st.switch_page("pages/rules.py")  # That page waits for it, and shows its changes.
    rules = rules_in_use()
    files, main = st.columns([1, 4], gap="medium")
    with files:
        rows = None if rules is None else rows_file.choose(rules)
        file_pickers.model()
        if visit.model_file:
            st.page_link("pages/rules.py", label="Read its rules", icon=":material/arrow_back:")
    with main:
        if rules is None:
            st.markdown("There are no rules yet. Evolve some, or upload a saved model.")
            evolve_button.show()
        elif rows is not None:
            show_file(rules, rows)
        elif visit.run and not visit.model_file:
            subject = visit.gate.subject_of(visit.run)
            one_row.show(rules, subject.data, held_out=subject.split.test)
        else:
            one_row.show(rules, data=None)


show_page()
