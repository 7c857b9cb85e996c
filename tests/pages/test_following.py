import pytest
import streamlit as st

from pages.state import session


@pytest.mark.parametrize(("seconds", "n_fragments"), [(1, 2), (None, 1)])
def test_a_late_tick_finds_no_fragment_but_a_late_click_does(
    server, monkeypatch, seconds, n_fragments
):
    visit, names = server.tab(), set()
    monkeypatch.setattr(session, "visit", lambda: visit)
    monkeypatch.setattr(st, "fragment", lambda draw, **_: names.add(draw.__qualname__) or draw)
    for _ in range(2):
        visit.refresh("evolve")
        session.follow(lambda: None, seconds)
    assert len(names) == n_fragments
