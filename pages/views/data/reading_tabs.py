"""The tabs that correct a reading: controls on the left, and what they led to on the right.

Each control applies at once, so nothing that may come or go stands above one that is in use.
"""

from collections.abc import Callable, Collection, Iterable
from functools import partial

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
"""By the option that a refusal asks for, the controls to show with it if they are out of sight."""

_PREVIEW_ROWS = 50
_PREVIEW_LABELS = 10
# A column with a cell of more characters is held to so many pixels, or it would fill the preview.
_LONG_CELL = 28
_LONG_CELL_WIDTH = 205
# These formats fix how numbers and dates are written.
_STRICT_FORMATS = ("ARFF", "LIBSVM", "fastText")
_TINT = "background-color: rgba(86, 160, 220, 0.18)"


def labels(corrector: Corrector) -> None:
    visit = corrector.visit
    glance = corrector.glance
    choosing, table = st.container(key="halves").columns(2, gap="medium")
    with choosing:
        st.markdown("#### What do you want to predict?", anchors=False)
        drawn = _label_controls(corrector)
        if not visit.refused:
            overview.label_counts(visit.subject.data)
    with table:
        outcome = st.container()  # It comes first, but must know which controls are in sight.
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
    subject = corrector.visit.subject
    glance = corrector.glance
    drawn: list[Control] = [column_controls.left_out, column_controls.kinds]
    if glance.document.format not in _STRICT_FORMATS:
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


def refusal(visit: Visit, cures: Iterable[Callable[[], None]] = ()) -> None:
    """Show why the files were refused, then any controls that may cure that, and a way back."""
    assert visit.refused is not None
    safe_text.show_error(visit.refused.error)
    for show_cure in cures:
        show_cure()
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        files = visit.refused.origin.files
        caption = "Until this is fixed, the current data and run stay as they were."
        if len(files.data) + len(files.test) > 1:
            caption += " If you correct one of the files, upload it alone, under the same name."
        st.caption(caption)
        st.button(
            "Back to the current data", on_click=session.doing(data_choice.discard_refused, visit)
        )


def _label_controls(corrector: Corrector) -> list[Control]:
    """Draw the controls that the data has a use for, and return those that are now in sight.

    A control whose option is chosen is always drawn, so that the choice can be taken back.
    """
    glance = corrector.glance
    is_refused = corrector.visit.refused is not None
    drawn: list[Control] = []
    if len(glance.document.sheets) > 1:
        file_controls.sheet(corrector)
    if not glance.columns:
        return drawn
    label_controls.label_columns(corrector)

    has_one_label_a_row = False
    if column := glance.lone_column:
        label_controls.lone_column(corrector, column)
        # That control sets the column's kind, which is the cure unless a feature's is at fault.
        if not column_controls.columns_at_fault(corrector):
            drawn.append(column_controls.kinds)
        has_one_label_a_row = not (_has_grades(corrector) or label_controls.separators(corrector))
    if (has_one_label_a_row and not is_refused) or "item" in corrector.choices:
        label_controls.item_column(corrector)
        drawn.append(label_controls.item_column)
    label_controls.untagged_question(corrector)
    if _n_labels(corrector) > overview.CHARTED_LABELS or "top_labels" in corrector.choices:
        label_controls.top_labels(corrector)
        drawn.append(label_controls.top_labels)

    with st.container(horizontal=True, gap="xsmall"):
        for title, control in _folded_label_controls(corrector).items():
            with fields.fold(corrector, title) as is_open:
                if is_open:
                    control(corrector)
                    drawn.append(control)
    return drawn


def _folded_label_controls(corrector: Corrector) -> dict[str, Control]:
    """Return the rarer controls that the data has a use for, by the titles of their popovers."""
    glance = corrector.glance
    chosen = corrector.choices
    folded: dict[str, Control] = {}
    is_wide = len(glance.columns) > row_table.MOST_COLUMNS and not glance.lone_column
    if is_wide or not glance.label_columns or isinstance(chosen.get("labels"), int):
        folded["By position"] = label_controls.by_position
    has_several_labels = _n_labels(corrector) > 1 and not _has_grades(corrector)
    if has_several_labels or "drop_labels" in chosen:
        folded["Drop labels"] = label_controls.drop_labels
    if has_several_labels or "merge_labels" in chosen:
        folded["Merge labels"] = label_controls.merge_labels
    if not glance.has_only_bits or "label_values" in chosen:
        folded["Label values"] = label_controls.label_values
    return folded


def _n_labels(corrector: Corrector) -> int:
    visit = corrector.visit
    return 0 if visit.refused else visit.subject.data.Y.shape[1]


def _has_grades(corrector: Corrector) -> bool:
    column = corrector.glance.lone_column
    return column is not None and corrector.kind_of(column) == "ordered"


def _outcome(corrector: Corrector, drawn: Collection[Control]) -> None:
    """Show what the reading led to: a refusal, or notices. No control is drawn a second time."""
    visit = corrector.visit
    if visit.refused:
        cures = CURES.get(visit.refused.error.option, [])
        refusal(visit, [partial(control, corrector) for control in cures if control not in drawn])
        return
    origin = visit.subject.origin
    data = visit.subject.data
    if not origin.sample:
        names = [*origin.files.data, *origin.files.test]
        overview.reading_line(data, names, corrector.glance.document.sheet_noun)
    safe_text.show_dangers(data.notices)
    leak_offers.show(corrector)
    safe_text.show_facts(data.notices)


def _preview(glance: Glance) -> None:
    """Show the first rows as they are written, with the label columns first."""
    all_labels = set(glance.label_columns)
    labels = glance.label_columns[:_PREVIEW_LABELS]
    others = [name for name in glance.columns if name not in all_labels][: row_table.MOST_COLUMNS]
    rows = glance.first_rows([*labels, *others], _PREVIEW_ROWS)
    if rows.empty:
        _top_of_file(glance)
        return
    caption = f"The first {len(rows)} rows"
    if rows.shape[1] < len(glance.columns):
        caption += f", and {rows.shape[1]} of {len(glance.columns):,} columns"
    if labels:
        caption += ". Label columns are shaded, and come first."
    st.caption(caption)
    config = grid_names.headings(rows.columns)
    for name in rows.columns:
        if rows[name].map(len).max() > _LONG_CELL:
            config[name] = config.get(name, {}) | {"width": _LONG_CELL_WIDTH}
    shaded = rows.style.map(lambda _: _TINT, subset=[*labels])
    style.tall_table("preview", shaded, hide_index=True, column_config=config)


def _top_of_file(glance: Glance) -> None:
    if not glance.top.empty:
        st.caption("The top of the file, as it is written")
        cells = glance.top.rename(columns=lambda place: str(place + 1))
        st.dataframe(cells, height=220, row_height=28)
