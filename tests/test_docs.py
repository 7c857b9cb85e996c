import re
from pathlib import Path

import pytest

from mlcore.evolution.settings import PARAMETERS, PUBLISHED

ROOT = Path(__file__).parents[1]


def parameter_table():
    rows = ["| parameter | default | as published | values | meaning |", "| --- " * 5 + "|"]
    for name, parameter in PARAMETERS.items():
        published = f"`{PUBLISHED[name]!r}`" if name in PUBLISHED else ""
        cells = (
            f"`{name}`",
            f"`{parameter.default!r}`",
            published,
            parameter.allowed,
            parameter.help,
        )
        rows.append(f"| {' | '.join(cells)} |")
    return "\n".join(rows)


def test_the_table_of_parameters_is_the_declared_one():
    page = (ROOT / "docs/parameters.md").read_text("utf-8")
    assert parameter_table() in page, f"Put this in docs/parameters.md:\n{parameter_table()}"


@pytest.mark.parametrize("page", ["README.md", "docs/rules.md"])
def test_the_example_runs_and_prints_rules(page, capsys, monkeypatch, tmp_path):
    (tmp_path / "tickets.csv").write_bytes((ROOT / "sample_data/tickets.csv").read_bytes())
    monkeypatch.chdir(tmp_path)
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    exec(example, {})
    assert "last_bill" in capsys.readouterr().out
