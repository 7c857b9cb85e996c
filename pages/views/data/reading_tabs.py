"""The tabs that correct a reading: controls on the left, and what they led to on the right.

Each control applies at once, so nothing that may come or go stands above one that is in use.
"""

from collections.abc import Callable, Collection

import streamlit as st

from mlcore.data.reading.glance import Glance
from pages.state import data_choice, session
from pages.state.correcting import Corrector
from pages.state.visit import Visit
from pages.ui import grid_names, row_table, safe_text, style
from pages.views.data import (
    column_controls,
    fields,
    file_controls,
    label_controls,
    leak_offers,
    overview,
)
from pages.views.data.file_controls import Control

CURES: dict[str | None, list[Control]] = {
    "encoding": [file_controls.encoding],
    "delimiter": [file_controls.delimiter, file_controls.quote],
    "quote": [file_controls.quote, file_controls.delimiter],
    "header_row": [file_controls.header_row],
    "label_values": [label_controls.label_values],
    "top_labels": [label_controls.top_labels],
    "drop_labels": [label_controls.drop_labels],
    "item": [label_controls.item_column],
    "decimal": [column_controls.decimal_mark],
    "day_first": [column_controls.date_order],
    "kinds": [column_controls.kinds],
    "keep": [column_controls.kept, column_controls.left_out],
    "drop": [column_controls.left_out],
    "weight": [column_controls.weight],
}
"""Controls that may be out of sight, by the option that a refusal asks for."""

_PREVIEW_ROWS, _PREVIEW_LABELS, _LONG_CELL = 50, 10, 28
_TINT = "background-color: rgba(86, 160, 220, 0.18)"


def labels(corrector: Corrector) -> None:
    visit, glance = corrector.visit, corrector.glance
    choosing, table = st.container(key="halves").columns(2, gap="medium")
    with choosing:
        st.markdown("#### What do you want to predict?", anchors=False)
        drawn = _label_controls(corrector)
        if not visit.refused:
            overview.label_counts(visit.subject.data)
    with table:
        outcome = st.container()
        _preview(glance)
        if about_file := file_controls.suited_to(glance):
            with fields.fold(corrector, file_controls.title_of(glance)) as is_open:
                if is_open:
                    file_controls.show(corrector, about_file)
                    _top_of_file(glance)
                    drawn += about_file
        with outcome:
            _outcome(corrector, drawn)
    if not visit.refused:
        overview.words_of_labels(visit.subject.data, visit.subject.split)


def columns(corrector: Corrector) -> None:
    subject, glance = corrector.visit.subject, corrector.glance
    drawn: list[Control] = [column_controls.left_out, column_controls.kinds]
    if glance.document.format not in ("ARFF", "LIBSVM", "fastText"):
        kinds = set(glance.reading.kinds.values() if glance.reading else ())
        if "number" in kinds or "weight" in corrector.choices:
            drawn.append(column_controls.weight)
        if "number" in kinds or "decimal" in corrector.choices:
            drawn.append(column_controls.decimal_mark)
        if "date" in kinds or "day_first" in corrector.choices:
            drawn.append(column_controls.date_order)
    choosing, table = st.container(key="halves").columns(2, gap="medium")
    with choosing:
        for control in drawn:
            control(corrector)
        _outcome(corrector, drawn)
    with table:
        if corrector.visit.refused:
            _preview(glance)
            return
        overview.columns(subject.data)
    overview.rows(subject.data, subject.split)


def refusal(visit: Visit, cures: Callable[[], object] = lambda: None) -> None:
    assert visit.refused is not None
    safe_text.show_error(visit.refused.error)
    cures()
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        files = visit.refused.origin.files
        said = "Until this is fixed, the current data and run stay as they were."
        if len(files.data) + len(files.test) > 1:
            said += " If you correct one of the files, upload it alone, under the same name."
        st.caption(said)
        st.button(
            "Back to the current data", on_click=session.doing(data_choice.discard_refused, visit)
        )


def _label_controls(corrector: Corrector) -> list[Control]:
    """Draw those that the data has a use for, and return the ones in sight."""
    glance, given, visit = corrector.glance, corrector.choices, corrector.visit
    drawn: list[Control] = []
    if len(glance.document.sheets) > 1:
        file_controls.sheet(corrector)
    if not glance.columns:
        return drawn
    label_controls.label_columns(corrector)
    if column := glance.lone_column:
        label_controls.lone_column(corrector, column)
        if not column_controls.blamed(corrector):  # Or else a feature's kind is at fault.
            drawn.append(column_controls.kinds)
    n_labels = 0 if visit.refused else visit.subject.data.Y.shape[1]
    are_grades = column is not None and corrector.kind_of(column) == "ordered"
    has_one_each = column and not (are_grades or label_controls.marks(corrector))
    if (has_one_each and not visit.refused) or "item" in given:
        label_controls.item_column(corrector)
        drawn.append(label_controls.item_column)
    label_controls.untagged_question(corrector)
    if n_labels > overview.CHARTED_LABELS or "top_labels" in given:
        label_controls.top_labels(corrector)
        drawn.append(label_controls.top_labels)
    folds: dict[str, Control] = {}
    is_wide = len(glance.columns) > row_table.MOST_COLUMNS and not column
    if is_wide or not glance.label_columns or isinstance(given.get("labels"), int):
        folds["By position"] = label_controls.by_position
    are_several = n_labels > 1 and not are_grades
    if are_several or "drop_labels" in given:
        folds["Drop labels"] = label_controls.drop_labels
    if are_several or "merge_labels" in given:
        folds["Merge labels"] = label_controls.merge_labels
    if not glance.has_only_bits or "label_values" in given:
        folds["Label values"] = label_controls.label_values
    with st.container(horizontal=True, gap="xsmall"):
        for title, control in folds.items():
            with fields.fold(corrector, title) as is_open:
                if is_open:
                    control(corrector)
                    drawn.append(control)
    return drawn


def _outcome(corrector: Corrector, drawn: Collection[Control]) -> None:
    visit = corrector.visit
    if failure := visit.refused:
        wanted = [
            control for control in CURES.get(failure.error.option, []) if control not in drawn
        ]
        refusal(visit, lambda: [control(corrector) for control in wanted])
        return
    origin, data = visit.subject.origin, visit.subject.data
    if not origin.sample:
        names = [*origin.files.data, *origin.files.test]
        overview.reading_line(data, names, corrector.glance.document.sheet_noun)
    safe_text.show_dangers(data.notices)
    leak_offers.show(corrector)
    safe_text.show_facts(data.notices)


def _preview(glance: Glance) -> None:
    labels, chosen = glance.label_columns[:_PREVIEW_LABELS], set(glance.label_columns)
    others = [name for name in glance.columns if name not in chosen][: row_table.MOST_COLUMNS]
    if (rows := glance.first_rows([*labels, *others], _PREVIEW_ROWS)).empty:
        _top_of_file(glance)
        return
    n_columns = len(glance.columns)
    st.caption(
        f"The first {len(rows)} rows"
        + f", and {rows.shape[1]} of {n_columns:,} columns" * (rows.shape[1] < n_columns)
        + ". Label columns are shaded, and come first." * bool(labels)
    )
    columns = grid_names.headings(rows.columns)
    for name in rows.columns:
        if rows[name].map(len).max() > _LONG_CELL:
            columns[name] = columns.get(name, {}) | {"width": 205}
    style.tall_table(
        "preview",
        rows.style.map(lambda _: _TINT, subset=[*labels]),
        hide_index=True,
        column_config=columns,
    )


def _top_of_file(glance: Glance) -> None:
    if not glance.top.empty:
        st.caption("The top of the file, as it is written")
        cells = glance.top.rename(columns=lambda place: str(place + 1))
        st.dataframe(cells, height=220, row_height=28)
