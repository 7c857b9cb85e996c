"""Without pandas' private names, files are read and encoded just the same."""

import inspect
import sys

import pandas as pd
import pytest
from pandas._libs import sparse
from pandas.api import internals

from mlcore.data.encoding import encode_features, encode_like
from tests.data.reading import read

PRIVATE = [
    (pd.DataFrame, "_iter_column_arrays"),
    (pd.arrays.SparseArray, "_simple_new"),
    (pd.arrays.SparseArray, "sp_index"),
]
FILES = {
    "dense": "n,when,c,x,a,b\n1,2024-01-02,p,0.5,1,0\n2,,q,,0,1\n2,2024-01-02,,1.5,1,1\n",
    "sparse": "x,c,y,z,a,b\n" + "0,p,0,0,1,0\n" * 5 + ",q,0,0,0,1\n0,q,2.5,0,1,1\n",
}


class HiddenFromUs:
    """An attribute that only pandas itself still finds."""

    def __init__(self, real):
        self.real = real

    def __get__(self, instance, owner):
        if sys._getframe(1).f_globals["__name__"].startswith("mlcore"):
            raise AttributeError
        return self.real.__get__(instance, owner)


def take_away(monkeypatch, what):
    if what == "modules":
        monkeypatch.delattr(pd.api, "internals")
        monkeypatch.setitem(sys.modules, internals.__name__, None)
        monkeypatch.delattr(sparse, "IntIndex")
    elif what == "signatures":
        monkeypatch.setattr(internals, "create_dataframe_from_blocks", lambda: None)
        monkeypatch.setattr(sparse, "IntIndex", lambda: None)
    else:
        for owner, name in PRIVATE:
            monkeypatch.setattr(owner, name, HiddenFromUs(inspect.getattr_static(owner, name)))


@pytest.mark.parametrize("what", ["modules", "signatures", "attributes"])
@pytest.mark.parametrize("kind", FILES)
def test_a_table_is_the_same_without_them(kind, what, monkeypatch):
    usual = read(FILES[kind], -2)
    columns, matrix = encode_features(usual.X)
    assert isinstance(usual.X["x"].dtype, pd.SparseDtype) == (kind == "sparse")
    take_away(monkeypatch, what)
    X = read(FILES[kind], -2).X
    pd.testing.assert_frame_equal(X, usual.X)
    for encoded in (encode_features(X), encode_like(X, columns)):
        assert encoded.columns == columns
        assert encoded.matrix.toarray().tobytes() == matrix.toarray().tobytes()
