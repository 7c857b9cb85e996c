"""The dashboard's navigation, and the frame that all pages share."""

import streamlit as st

from pages.components import session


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
    if "data" not in st.session_state:
        from mlcore.data.loading import load_dataset
        from mlcore.data.splits import hold_out

        data = load_dataset("sample_data/tickets.csv")
        session.set_data(data, hold_out(data, 0.25, 0))
    page.run()


app = st.App(main)
