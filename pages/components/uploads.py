"""Single files that stay with the visitor."""

import streamlit as st

Upload = tuple[str, bytes]


def kept_upload(key: str, title: str, hint: str) -> Upload | None:
    """Show an uploader whose file outlives a page switch."""
    upload, widget = st.session_state.get(key), f"{key}_uploader"

    def keep() -> None:
        if file := st.session_state[widget]:
            st.session_state[key] = file.name, file.getvalue()

    if upload is None:
        st.file_uploader(title, help=hint, key=widget, on_change=keep)
    else:
        st.text(upload[0])
        st.button("Remove this file", f"{key}_remove", on_click=st.session_state.pop, args=(key,))
    return upload
