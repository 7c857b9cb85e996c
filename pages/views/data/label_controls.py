"""The controls that say where the labels are, and how to read them."""

from functools import partial

import streamlit as st

from mlcore.data.labels.states import MEANINGS
from mlcore.support.messages import counted, in_full
from pages.state import session
from pages.state.correcting import Corrector
from pages.ui import safe_text
from pages.views.data import column_controls, fields

_LONE_KINDS = {"list": "Tags", "category": "Classes", "ordered": "Grades"}
_MARKS = {
    ",": "comma",
    ", ": "comma and space",
    ";": "semicolon",
    "|": "bar",
    " ": "space",
    "/": "slash",
    "+": "plus",
}
_MARKS |= {"&": "ampersand", "#": "hash", "\t": "tab", "\n": "new line"}
_MOST_VALUES, _MOST_CHIPS = 5, 12
_UNTAGGED = {"off": "They have none", "unknown": "Not tagged yet"}
# From this share of the rows on, taking untagged ones for negatives can hide a label's best rule.
_MANY_UNTAGGED = 0.1
_MEANINGS = (
    "**On:** the row has the label. **Off:** it does not. **Unknown:** the cell is neither "
    "learned from nor scored."
)


def label_columns(corrector: Corrector) -> None:
    glance = corrector.glance
    st.multiselect(
        "Label columns",
        glance.columns,
        placeholder="Choose, or type part of a name",
        help="Either a yes/no column for each label, or one column that holds tags, classes or "
        "grades, or several that hold a tag each. Rules predict these from the other columns.",
        select_all=True,
        wrap=len(glance.label_columns) <= _MOST_CHIPS,
        **fields.showing(corrector, "labels", glance.label_columns, corrector.choose_labels),
    )


def by_position(corrector: Corrector) -> None:
    given = corrector.choices.get("labels")
    for title, sign in (("The first N columns", 1), ("The last N columns", -1)):
        count = sign * given if isinstance(given, int) and sign * given > 0 else None
        take = partial(_take_count, corrector, sign)
        st.number_input(
            title, 1, value=None, placeholder="N", **fields.showing(corrector, title, count, take)
        )


def _take_count(corrector: Corrector, sign: int, count: int | None) -> None:
    corrector.choose_labels(count and sign * count)


def lone_column(corrector: Corrector, column: str) -> None:
    kind = corrector.kind_of(column)
    with st.container(horizontal=True):
        st.segmented_control(
            "Its cells hold",
            list(_LONE_KINDS),
            format_func=_LONE_KINDS.__getitem__,
            required=True,
            help="**Tags:** a cell lists any number of labels.\n\n**Classes:** a row has exactly "
            "one.\n\n**Grades:** classes in order, such as poor, fair, good. Each label says that "
            "a row has at least that grade.",
            **fields.showing(
                corrector,
                "lone kind",
                kind if kind in _LONE_KINDS else None,
                partial(corrector.choose_kind, [column]),
            ),
        )
        if kind != "ordered":
            _separator(corrector)
    if kind == "ordered":
        column_controls.order(corrector, column)
        column_controls.gaps(corrector, [column])


def untagged_question(corrector: Corrector) -> None:
    """Where many rows have no tag, only the user can know whether they have none."""
    untagged, visit = corrector.glance.untagged, corrector.visit
    if visit.refused or untagged.n_rows < _MANY_UNTAGGED * len(visit.subject.data.Y):
        return
    given = corrector.choices.get("label_values", {})
    meant = {given.get(value) for value in untagged.values}
    st.segmented_control(
        f"{counted(untagged.n_rows, 'row')} have no tag. What does that mean?",
        list(_UNTAGGED),
        format_func=_UNTAGGED.__getitem__,
        help="**They have none:** rules learn that no label fits such rows. That is the "
        "default.\n\n**Not tagged yet:** those rows are neither learned from nor scored.",
        **fields.showing(
            corrector,
            "untagged",
            meant.pop() if len(meant) == 1 and meant <= _UNTAGGED.keys() else None,
            partial(corrector.choose_meaning, untagged.values),
        ),
    )


def marks(corrector: Corrector) -> list[str]:
    reading = corrector.glance.reading
    return list((reading.label_options if reading else corrector.choices).get("separator", []))


def _separator(corrector: Corrector) -> None:
    st.multiselect(
        "Separator",
        list(dict.fromkeys([*_MARKS, *(given := marks(corrector))])),
        format_func=lambda mark: _MARKS.get(mark, mark),
        placeholder="As found" if corrector.visit.refused else "None",
        help="What stands between the labels in a cell. You can type one that is not listed.",
        accept_new_options=True,
        select_all=False,
        **fields.showing(corrector, "separator", given, corrector.choose_separator),
    )


def item_column(corrector: Corrector) -> None:
    glance = corrector.glance
    st.selectbox(
        "Item column",
        [name for name in glance.columns if name != glance.lone_column],
        None,
        placeholder="None: each row stands alone",
        help="If the table has a row for each item and tag, choose the column that names the item, "
        "such as an order's number. An item's rows become one, with all of its tags.",
        **fields.showing(corrector, "item", corrector.choices.get("item"), corrector.choose_item),
    )


def top_labels(corrector: Corrector) -> None:
    st.number_input(
        "Top labels",
        1,
        value=None,
        placeholder="All. Or keep the commonest N",
        help="Keep only so many labels, the commonest. Rules cannot be learned for very rare ones.",
        **fields.option(corrector, "top_labels"),
    )


def label_values(corrector: Corrector) -> None:
    glance, given = corrector.glance, corrector.choices.get("label_values", {})
    values = glance.label_values
    st.caption("Label values: say what each one means.", help=_MEANINGS)
    rows = st.container(gap="xsmall")
    are_names = bool(glance.lone_column or (glance.reading and glance.reading.listing_columns))
    found = [v for v in values if v.value not in given and not (are_names and v.meaning == "on")]
    shown = [v for v in values if v.value in given] + found[:_MOST_VALUES]
    if others := {v.value: v for v in values if v not in shown}:
        key = fields.key(corrector, f"another value {len(given)}")
        other = st.selectbox(
            "Another value or tag" if are_names else "Another value", list(others), None, key=key
        )
        shown += [] if other is None else [others[other]]
    # In this order, a value keeps its place when it is given a meaning.
    for value, n_cells, meaning in sorted(shown, key=lambda v: (-v.n_cells, v.value)):
        with rows.container(horizontal=True, vertical_alignment="center", wrap=False):
            name = in_full(value) if value else "A blank"
            st.text(f"{name}, in {counted(n_cells, 'cell')}", width="stretch")
            st.segmented_control(
                f"Meaning of {safe_text.literal(value) if value else 'a blank'}",
                list(MEANINGS),
                format_func=str.capitalize,
                label_visibility="collapsed",
                **fields.showing(
                    corrector, f"value {value}", meaning, partial(corrector.choose_meaning, [value])
                ),
            )


def drop_labels(corrector: Corrector) -> None:
    labels = [] if corrector.visit.refused else list(corrector.visit.subject.data.Y.columns)
    st.multiselect(
        "Labels to drop",
        sorted({*labels, *corrector.choices.get("drop_labels", [])}),
        placeholder="None",
        help="These are neither predicted nor used by rules.",
        **fields.option(corrector, "drop_labels", []),
    )


def merge_labels(corrector: Corrector) -> None:
    merges = corrector.choices.get("merge_labels", {})
    if not corrector.visit.refused:
        parts, name = (
            fields.key(corrector, f"merge {field} {merges}") for field in ("parts", "name")
        )
        with st.form(fields.key(corrector, "merge"), border=False):
            st.multiselect(
                "Labels to merge",
                sorted(corrector.visit.subject.data.Y.columns),
                placeholder="Choose two or more",
                help="A row has the merged label if it has any of these.",
                key=parts,
            )
            with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
                st.text_input("New name", placeholder="Optional", key=name)
                st.form_submit_button(
                    "Merge",
                    on_click=session.doing(
                        lambda: corrector.merge(st.session_state[parts], st.session_state[name])
                    ),
                )
    for merged in merges:
        st.button(
            f"Unmerge {safe_text.literal(merged)}",
            fields.key(corrector, f"unmerge {merged}"),
            on_click=session.doing(corrector.unmerge, merged),
        )
