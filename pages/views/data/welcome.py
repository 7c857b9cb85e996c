"""What a newcomer sees first: what rulescope is, one of its rules, and three ways in."""

from html import escape

import streamlit as st

from mlcore.data.samples import list_samples
from mlcore.rules.display import rule_html
from pages.state import first_visit
from pages.state.first_visit import EXAMPLE
from pages.views.shared import evolve_button

PURPOSE = (
    "Give it a table, and say which columns to predict. It evolves short rules that you can read, "
    "question and run anywhere, even if a row has several labels."
)


def show() -> None:
    with st.container(key="welcome", gap="xsmall"):
        about, example = st.columns([4, 3], gap="medium", vertical_alignment="center")
        about.html(f"<h1>rulescope finds the IF/THEN rules in your data</h1><p>{PURPOSE}</p>")
        example.html(_example())
        with st.container(horizontal=True, gap="xsmall", key="ways-in"):
            evolve_button.show("Learn rules from an example", first_visit.learn_example)
            st.button("Bring your own file", "bring-file")  # page.js opens the file dialog.
            if st.button("Take the lessons"):
                st.switch_page("pages/learn.py")


def _example() -> str:
    sample = list_samples()[EXAMPLE.sample]
    labels = " ".join(rule_html.coloured(sample.labels, label) for label in EXAMPLE.labels)
    return (
        f'<figure data-testid="example"><div><b>IF</b> {escape(EXAMPLE.conditions)}<br>'
        f"<b>THEN</b> {labels}</div><figcaption>Learned from the synthetic example, "
        f"{sample.title}. On rows that it had never seen, it fired {EXAMPLE.n_rows} times, and "
        f"both labels were right {EXAMPLE.n_right} times.</figcaption></figure>"
    )
