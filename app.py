"""The dashboard's navigation, and the frame that all pages share."""

import streamlit as st

from pages.components import frame, session


def main() -> None:
    st.set_page_config(page_title="rulescope", layout="wide")
    page = st.navigation(
        [
            st.Page("pages/data.py", title="Data", default=True),
            st.Page("pages/evolve.py", title="Evolve"),
            st.Page("pages/rules.py", title="Rules"),
            st.Page("pages/predict.py", title="Predict"),
        ],
        position="top",
    )
    session.follow_link()
    frame.around(page.run)


app = st.App(main)
