"""A model file that the visitor uploaded. The Rules and Predict pages prefer it to the run."""

from dataclasses import dataclass

import streamlit as st

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evaluation.inspection import Inspection
from mlcore.rules.model_file import SavedModel
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.editor import RuleEditor
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError
from mlcore.support.limits import MAX_MODEL_BYTES
from mlcore.support.messages import some
from pages.state import session
from pages.ui.uploads import Upload, kept_upload


@dataclass
class Opened:
    upload: Upload
    saved: SavedModel
    _tried: tuple[Subject, RuleEditor] | None = None

    @property
    def rules(self) -> RuleSet:
        """The rules with any edits."""
        return self._tried[1].draft.rules if self._tried else self.saved.rules

    def editor(self) -> RuleEditor:
        """Try the rules on the current data, or say what it lacks. Edits so far are kept."""
        subject, rules = session.current_subject(), self.rules
        if self._tried is None or self._tried[0] is not subject:
            _, data, split = subject
            lacking = [label for label in rules.labels if label not in data.Y]
            lacking += [column.name for column in rules.columns if column.name not in data.X]
            if lacking:
                raise DataError(
                    f"The current data lacks the model's {some(lacking, 6)}. Load the data that it "
                    "was made for on the Data page, or use it without data on the Predict page."
                )
            objective = self.saved.settings.get("objective")
            metric = str(objective) if objective in OBJECTIVES else OBJECTIVES[0]
            self._tried = subject, RuleEditor(Inspection(rules, data, split), metric)
        return self._tried[1]


def is_chosen() -> bool:
    return session.SAVED_MODEL in st.session_state


def choose() -> Opened | None:
    """Show the uploader, or the file's name. A file that is no model raises `DataError`."""
    hint = "A model.json from the Rules page or from `rulescope fit`."
    upload = kept_upload(session.SAVED_MODEL, "Use a saved model", hint, MAX_MODEL_BYTES)
    if upload is None:
        st.session_state.pop("opened_model", None)
        return None
    opened = st.session_state.get("opened_model")
    if opened is None or opened.upload is not upload:
        opened = Opened(upload, SavedModel.from_json(upload[1], upload[0]))
        st.session_state.opened_model = opened
    return opened
