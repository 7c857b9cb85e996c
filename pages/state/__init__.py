"""What a visitor has chosen, and what all visitors share. Start at `visit.py`.

- `visit` is the state of one browser tab, and `parameters` the learner's settings within it.
- `session` keeps the visit in Streamlit, and makes the callbacks through which pages act on it.
- `address` writes the visit into the page's address, and rebuilds it from there after a reload.
- `server`, `visitors` and `launch` hold what all tabs share, and tell one owner from another.

Each other module is a set of actions: functions that take the visit, and raise `DataError` to
refuse. They make no Streamlit call, so they are tested without a browser.

A click can arrive twice, or after the page has moved on. So an action is often given the run that
was on screen when its button was drawn, and does nothing if that is no longer the current one.
"""
