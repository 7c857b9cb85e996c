"""Single files that stay with the visitor."""

import streamlit as st

from mlcore.support.limits import MAX_BYTES

Upload = tuple[str, bytes]


def kept_upload(key: str, title: str, hint: str, most_bytes: int = MAX_BYTES) -> Upload | None:
    """Show an uploader whose file outlives a page switch."""
    upload, widget = st.session_state.get(key), f"{key}_uploader"

    def keep() -> None:
        if file := st.session_state[widget]:
            st.session_state[key] = file.name, file.getvalue()

    if upload is None:
        megabytes = min(most_bytes >> 20, st.get_option("server.maxUploadSize"))
        st.file_uploader(title, help=hint, key=widget, on_change=keep, max_upload_size=megabytes)
    else:
        st.text(upload[0])
        st.button("Remove this file", f"{key}_remove", on_click=st.session_state.pop, args=(key,))
    return upload
