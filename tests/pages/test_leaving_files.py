"""What is downloaded holds no value of a column that the rules do not read."""

import sys

import pandas as pd
from streamlit.testing.v1 import AppTest

from mlcore.data.origin import Files, Origin
from mlcore.rules.files.model_file import SavedModel
from mlcore.runs.storage import recipe
from mlcore.runs.subject import Subject
from pages.state import data_choice, file_choice
from pages.views.shared.report import document
from tests.pages.acts import edit, learn

ROWS = range(200)
TABLE = pd.DataFrame(
    {
        "order_id": ROWS,
        "age": [row * 7 % 61 + 20 for row in ROWS],
        "email": [f"{'Secret' if row % 2 else 'secret'}{row % 25}@example.org" for row in ROWS],
        "tools": [f"secret{row % 3}; secret{row % 7 + 3}" for row in ROWS],
        "income": [("770-779", "780-789", "790-799")[row % 3] for row in ROWS],
    }
).assign(old=lambda table: (table.age > 60).astype(int))


def learned(server):
    visit = server.tab()
    files = Files({"orders.csv": TABLE.to_csv(index=False).encode()}, {})
    key = data_choice.store(visit, Subject.of(Origin(files, {"labels": ["old"]}))).key
    return learn(server.tab({"data": key}), guidance="NEVER email, tools, income")


def model_file(visit):
    saved = visit.run.history.saved_model(visit.editor.rules, visit.editor.generation)
    return saved.with_reading_of(visit.subject.data)


def test_the_report_the_recipe_and_the_model_quote_no_unread_cell(server):
    visit = learned(server)
    assert "secret" in " ".join(visit.subject.data.notices)
    report = document.write(visit.run, visit.editor, visit, is_preview=True)
    assert "order_id (a row number)" in report
    model = model_file(visit).to_json().decode()
    for text in (report, recipe.write(visit.run.record, visit.subject, visit.editor), model):
        assert "secret" not in text.lower()
        assert "770-779" not in text
    again = server.reload(visit)
    assert again.editor.rules.columns == visit.editor.rules.columns


def test_an_edit_of_a_model_file_on_an_unread_order_survives_a_restart(server):
    visit = learned(server)
    file_choice.take_model(visit, "model.json", model_file(visit).to_json())
    edit(visit, "add", 'IF income >= "780-789" THEN old')
    edit(visit, "move_threshold", len(visit.editor.rules) - 1, 0, "790-799")
    again = server.reload(visit)
    assert again.model_file.rules == visit.editor.rules
    assert again.editor.current.fired[:, -1].tolist() == (TABLE.income == "790-799").tolist()


def sql_form(saved):
    from unittest.mock import patch

    import streamlit as st

    from pages.views.shared import sql_download

    with patch("pages.ui.controls.send", lambda _, content: st.code(content.decode())):
        sql_download.offer(saved, probabilities=False)


def test_the_page_asks_for_the_database_and_keeps_the_id_unless_told_not_to(server, monkeypatch):
    # AppTest leaves its script as __main__, which a later test's new processes would run again.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    visit = learned(server)
    opened = SavedModel.from_json(model_file(visit).to_json(), "model.json")
    page = AppTest.from_function(sql_form, args=(opened,), default_timeout=60).run()
    page.button[0].click().run()
    assert (page.selectbox[0].value, len(page.code), len(page.exception)) == (None, 0, 0)
    page.selectbox[0].select("PostgreSQL")
    assert 'AS "order_id"' in page.button[0].click().run().code[0].value
    page.checkbox[0].uncheck()
    assert "order_id" not in page.button[0].click().run().code[0].value
