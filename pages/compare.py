"""Is it really better than the alternatives?"""

from functools import partial

import streamlit as st

from pages.state import session
from pages.views.compare import results, setup_form
from pages.views.shared import batch_progress

setup_form.show()
if found := session.batch(setup_form.KIND):
    batch_progress.follow(found[0], partial(results.show, *found))
else:
    st.markdown(
        "Compare trains every learner on the same folds of each data set, and scores it on rows "
        "that it did not see. With several data sets, it also tests whether the differences could "
        "be chance."
    )
