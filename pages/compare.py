"""Is it really better than the alternatives?"""

from functools import partial

import streamlit as st

from pages.state import session, studying
from pages.ui import safe_text
from pages.views.compare import results, setup_form
from pages.views.shared import batch_progress

OTHER_SETUP = (
    "Below is your last comparison, which had other data, learners or folds than are chosen above."
)

asked = setup_form.show()
if found := studying.latest(session.visit(), "comparison"):
    batch, study = found
    if asked and not study.is_like(asked):
        # They are still right. Merely opening other data changes what the form asks for.
        safe_text.show_notices([OTHER_SETUP])
    batch_progress.follow_study(batch, study, partial(results.show, batch, study))
else:
    st.markdown(
        "Compare trains every learner on the same folds of each data set, and scores it on rows "
        "that it did not see. With several data sets, it also tests whether the differences could "
        "be chance."
    )
