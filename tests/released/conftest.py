import pytest

from tests.runs.making import change_the_product


@pytest.fixture(params=["today", "later"])
def _release(request, monkeypatch):
    """A later release may read, bin and select otherwise, and must still show what was stored."""
    if request.param == "later":
        change_the_product(monkeypatch)
        monkeypatch.setattr("mlcore.selection.selectors.kinds._FOR_LABELS", None)
