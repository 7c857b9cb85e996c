import pandas as pd
import pytest

from mlcore import DataError, load_dataset
from mlcore.data import snapshot
from mlcore.data.samples import list_samples, load_sample
from mlcore.support.npz import read_npz, write_npz
from tests.data.reading import INPUTS


def readable():
    for path in sorted(INPUTS.iterdir()):
        try:
            yield pytest.param(load_dataset(path), id=path.name)
        except DataError:
            continue


def stored(data):
    return snapshot.from_arrays(read_npz(1, write_npz(1, snapshot.to_arrays(data))))


@pytest.mark.parametrize("data", [*readable(), *map(load_sample, list_samples())])
def test_a_data_set_comes_back_whole(data):
    again = stored(data)
    for part in ("X", "Y", "aside"):
        if getattr(data, part) is not None:
            pd.testing.assert_frame_equal(
                getattr(again, part), getattr(data, part), check_exact=True
            )
    assert (again.name, again.notices, again.reading) == (data.name, data.notices, data.reading)
    assert snapshot.shared(data) is snapshot.shared(again)


def test_times_and_test_rows_come_back_exactly(tmp_path):
    times = ["1677-09-22 00:00:00", "1970-01-01 00:00:00", "2024-02-29 23:59:59.999999", ""]
    for name in ("train.csv", "test.csv"):
        pd.DataFrame({"at": times, "late": [0, 0, 1, 1]}).to_csv(tmp_path / name, index=False)
    data = load_dataset(tmp_path / "train.csv", test=tmp_path / "test.csv")
    assert data.reading.kinds == {"at": "date"}
    assert stored(data).X.equals(data.X)
    assert stored(data).given_test.tolist() == [False] * 4 + [True] * 4
