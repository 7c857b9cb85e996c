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
_SEPARATOR_NAMES = {
    ",": "comma",
    ", ": "comma and space",
    ";": "semicolon",
    "|": "bar",
    " ": "space",
    "/": "slash",
    "+": "plus",
    "&": "ampersand",
    "#": "hash",
    "\t": "tab",
    "\n": "new line",
}
_MOST_VALUES = 5  # So many of the labels' values are listed. A select box has the others.
_MOST_CHIPS = 12  # More label columns stay on one line, or they would fill the page.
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
    """Show two fields for one choice: a number of label columns, negative if they come last."""
    given = corrector.choices.get("labels")
    for title, sign in (("The first N columns", 1), ("The last N columns", -1)):
        is_chosen = isinstance(given, int) and sign * given > 0
        count = abs(corrector.choices["labels"]) if is_chosen else None
        shown = fields.showing(corrector, title, count, partial(_take_count, corrector, sign))
        st.number_input(title, min_value=1, value=None, placeholder="N", **shown)


def _take_count(corrector: Corrector, sign: int, count: int | None) -> None:
    corrector.choose_labels(None if count is None else sign * count)


def lone_column(corrector: Corrector, column: str) -> None:
    """Show the controls for data whose labels are all in one column."""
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
    """If many rows have no tag, ask why. The data cannot tell whether anyone has looked at them."""
    untagged = corrector.glance.untagged
    visit = corrector.visit
    if visit.refused or untagged.n_rows < _MANY_UNTAGGED * len(visit.subject.data.Y):
        return
    given = corrector.choices.get("label_values", {})
    meanings = {given.get(value) for value in untagged.values}
    has_one_answer = len(meanings) == 1 and meanings <= _UNTAGGED.keys()
    st.segmented_control(
        f"{counted(untagged.n_rows, 'row')} have no tag. What does that mean?",
        list(_UNTAGGED),
        format_func=_UNTAGGED.__getitem__,
        help="**They have none:** rules learn that no label fits such rows. That is the "
        "default.\n\n**Not tagged yet:** those rows are neither learned from nor scored.",
        **fields.showing(
            corrector,
            "untagged",
            meanings.pop() if has_one_answer else None,
            partial(corrector.choose_meaning, untagged.values),
        ),
    )


def separators(corrector: Corrector) -> list[str]:
    """Return the separators that the labels were read with, or during a refusal the chosen ones."""
    reading = corrector.glance.reading
    return list((reading.label_options if reading else corrector.choices).get("separator", []))


def _separator(corrector: Corrector) -> None:
    given = separators(corrector)
    st.multiselect(
        "Separator",
        list(dict.fromkeys([*_SEPARATOR_NAMES, *given])),
        format_func=lambda mark: _SEPARATOR_NAMES.get(mark, mark),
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
        index=None,
        placeholder="None: each row stands alone",
        help="If the table has a row for each item and tag, choose the column that names the item, "
        "such as an order's number. An item's rows become one, with all of its tags.",
        **fields.showing(corrector, "item", corrector.choices.get("item"), corrector.choose_item),
    )


def top_labels(corrector: Corrector) -> None:
    st.number_input(
        "Top labels",
        min_value=1,
        value=None,
        placeholder="All. Or keep the commonest N",
        help="Keep only so many labels, the commonest. Rules cannot be learned for very rare ones.",
        **fields.option(corrector, "top_labels"),
    )


def label_values(corrector: Corrector) -> None:
    """List the values in the labels' cells, each with a choice of what it means."""
    glance = corrector.glance
    given = corrector.choices.get("label_values", {})
    st.caption("Label values: say what each one means.", help=_MEANINGS)
    rows = st.container(gap="xsmall")
    are_tags = bool(glance.lone_column or (glance.reading and glance.reading.listing_columns))
    shown = [entry for entry in glance.label_values if entry.value in given]
    # Every tag means "on", so those are not worth listing.
    guessed = [
        entry
        for entry in glance.label_values
        if entry.value not in given and not (are_tags and entry.meaning == "on")
    ]
    shown += guessed[:_MOST_VALUES]
    if others := {entry.value: entry for entry in glance.label_values if entry not in shown}:
        other = st.selectbox(
            "Another value or tag" if are_tags else "Another value",
            list(others),
            index=None,
            key=fields.key(corrector, f"another value {len(given)}"),
        )
        if other is not None:
            shown.append(others[other])
    # In this order, a value keeps its place when it is given a meaning.
    shown.sort(key=lambda entry: (-entry.n_cells, entry.value))
    for entry in shown:
        with rows.container(horizontal=True, vertical_alignment="center", wrap=False):
            _meaning_of_value(corrector, entry.value, entry.n_cells, entry.meaning)


def _meaning_of_value(corrector: Corrector, value: str, n_cells: int, meaning: str | None) -> None:
    name = in_full(value) if value else "A blank"
    st.text(f"{name}, in {counted(n_cells, 'cell')}", width="stretch")
    take = partial(corrector.choose_meaning, [value])
    st.segmented_control(
        f"Meaning of {safe_text.literal(value) if value else 'a blank'}",
        list(MEANINGS),
        format_func=str.capitalize,
        label_visibility="collapsed",
        **fields.showing(corrector, f"value {value}", meaning, take),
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
    if not corrector.visit.refused:
        _merge_form(corrector)
    for merged in corrector.choices.get("merge_labels", {}):
        st.button(
            f"Unmerge {safe_text.literal(merged)}",
            fields.key(corrector, f"unmerge {merged}"),
            on_click=session.doing(corrector.unmerge, merged),
        )


def _merge_form(corrector: Corrector) -> None:
    # With the merges in their keys, the fields are empty again after each one.
    merges = corrector.choices.get("merge_labels", {})
    parts_key = fields.key(corrector, f"merge parts {merges}")
    name_key = fields.key(corrector, f"merge name {merges}")

    def merge() -> None:
        corrector.merge(st.session_state[parts_key], st.session_state[name_key])

    with st.form(fields.key(corrector, "merge"), border=False):
        st.multiselect(
            "Labels to merge",
            sorted(corrector.visit.subject.data.Y.columns),
            placeholder="Choose two or more",
            help="A row has the merged label if it has any of these.",
            key=parts_key,
        )
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            st.text_input("New name", placeholder="Optional", key=name_key)
            st.form_submit_button("Merge", on_click=session.doing(merge))
