import pandas as pd
import pytest

from mlcore import load_dataset
from mlcore.data.id_columns import id_columns


@pytest.mark.parametrize(("heading", "kept"), [("order_id", ("order_id",)), ("", ())])
def test_the_sql_keeps_an_id_if_the_file_names_it(heading, kept, tmp_path):
    table = pd.DataFrame({heading: range(40), "size": [1, 2] * 20, "note": 3, "late": [0, 1] * 20})
    table.to_csv(tmp_path / "orders.csv", index=False)
    data = load_dataset(tmp_path / "orders.csv", labels=["late"], drop=["note"])
    assert id_columns(data) == kept
