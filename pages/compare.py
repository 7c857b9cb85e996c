"""Is it really better than the alternatives?"""

from functools import partial

import streamlit as st

from pages.components import batch_view, comparison_setup, comparison_view, session

comparison_setup.show()
if found := session.batch(comparison_setup.KIND):
    batch_view.follow(found[0], partial(comparison_view.show, *found))
else:
    st.markdown(
        "Compare trains every learner on the same folds of each data set, and scores it on rows "
        "that it did not see. With several data sets, it also tests whether the differences could "
        "be chance."
    )
