"""Fixtures for the tests of several learners."""

import pytest

from mlcore.learners.black_box import tuning


@pytest.fixture
def quick_black_box(monkeypatch):
    """For tests that do not depend on how well the black box is tuned."""
    monkeypatch.setattr(tuning, "N_FOLDS", 2)
    monkeypatch.setattr(tuning, "MOST_TREES", 20)
