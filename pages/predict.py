"""Which labels does this row get, and why? Do the rules still hold on this file?"""

from functools import partial
from typing import Any

import streamlit as st

from mlcore.data.dataset import Dataset
from mlcore.data.options import ReadOptions
from mlcore.data.reading.source import Source
from mlcore.rules.display import rule_html
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.storage.kept_files import RowsFile
from mlcore.support.errors import DataError
from pages.state import data_choice, session
from pages.ui import safe_text, style
from pages.views.predict import all_rows, checking, one_row, update_offer
from pages.views.shared import evolve_button, file_fields, file_pickers

LAYOUT = "encoding", "delimiter", "quote", "sheet", "header_row", "decimal", "day_first"

visit = session.visit()


@st.cache_resource(max_entries=4, show_spinner="Opening the file…")
def open_rows(name: str, content: bytes) -> Source:
    return Source({name: content})


@st.cache_resource(max_entries=4, show_spinner="Reading the rows…")
def read_rows(
    name: str,
    content: bytes,
    columns: tuple,
    labels: tuple[str, ...],
    like: Any,
    are_classes: bool,
    **choices: Any,
) -> Dataset:
    options = ReadOptions.of(**choices)
    return open_rows(name, content).rows(columns, labels, options, like, are_classes=are_classes)


def layout_keys(file: RowsFile) -> dict[str, str]:
    return {name: f"{name} of {file.key}" for name in LAYOUT}


def layout_choices(file: RowsFile) -> dict[str, Any]:
    return {name: st.session_state.get(key) for name, key in layout_keys(file).items()}


def choose_model() -> RuleSet | None:
    file_pickers.model()
    if visit.model_file:
        st.page_link("pages/rules.py", label="Inspect its rules", icon=":material/arrow_back:")
        # Typed rules have probabilities only once they are tried on the current data.
        return editor.rules if (editor := visit.editor) else visit.model_file.rules
    return editor.rules if (editor := visit.editor) else None


def choose_rows(rules: RuleSet) -> Dataset | None:
    file_pickers.new_rows()
    if (file := visit.new_rows) is None:
        return None
    choices = layout_choices(file)
    choices |= {"like": data_choice.training_reading(visit), "are_classes": rules.gives_one_class}
    source = rows = None
    outcome = st.container()
    try:
        source = open_rows(file.title, file.content)
        rows = read_rows(file.title, file.content, rules.used_columns, rules.labels, **choices)
    except DataError as error:
        with outcome:
            safe_text.show_error(error)
    if source is not None:
        with st.expander("How to read it", expanded=rows is None):
            layout_controls(source, layout_keys(file))
    return rows


def layout_controls(source: Source, keys: dict[str, str]) -> None:
    found: dict[str, Any] = {"placeholder": "As found"}
    document = source.document
    if len(document.sheets) > 1:
        noun = document.sheet_noun.capitalize()
        st.selectbox(noun, list(document.sheets), None, key=keys["sheet"], **found)
    for option in file_fields.suited_to(document):
        st.selectbox(**file_fields.arguments(option), key=keys[option], **found)
    if document.has_header:
        st.number_input("Header row", 0, value=None, key=keys["header_row"], **found)
    marks, orders = style.DECIMAL_MARKS, style.DATE_ORDERS
    st.selectbox("Decimal mark", list(marks), None, marks.__getitem__, keys["decimal"], **found)
    st.selectbox("Date order", list(orders), None, orders.__getitem__, keys["day_first"], **found)


def show_file(rules: RuleSet, data: Dataset) -> None:
    result = checking.result_for(rules, data)
    checking.show_sentence(result)
    if data.annotated.any() and (file := visit.new_rows):
        source = open_rows(file.title, file.content)
        options = ReadOptions.of(**layout_choices(file))
        update_offer.show(source, options, is_urgent=result.holds is False)
    safe_text.show_dangers(data.notices)
    safe_text.show_facts(data.notices)
    views = {
        "All rows": partial(all_rows.show, rules),
        "One row": partial(one_row.show, rules),
        "Then and now": partial(checking.show_details, result),
    }
    style.tabs("predict_view", views, data)


if visit.relearning and visit.relearning is visit.run and visit.before_update:
    st.switch_page("pages/rules.py")  # There the update is awaited, and its changes are shown.
files, main = st.columns([1, 4], gap="medium")
with files:
    model = choose_model()
    new_rows = None if model is None else choose_rows(model)
with main:
    if model is not None and (saved := visit.model_file):
        size = style.size_text(len(model), model.n_conditions)
        with st.expander(f"Predicting with {safe_text.literal(saved.title)}: {size}"):
            st.html(rule_html.whole(model))
    if model is None:
        st.markdown("There are no rules yet. Evolve some, or upload a saved model.")
        evolve_button.show()
    elif new_rows is not None:
        show_file(model, new_rows)
    elif (run := visit.run) and not visit.model_file:
        subject = visit.gate.subject_of(run)
        one_row.show(model, subject.data, subject.split.test)
    else:
        one_row.show(model, None)
