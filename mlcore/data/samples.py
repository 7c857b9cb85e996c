"""The sample data sets that come with the dashboard."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

from mlcore.data.dataset import Dataset
from mlcore.data.loading import load_dataset
from mlcore.support.dashboard_root import DASHBOARD_ROOT
from mlcore.support.errors import DataError

__all__ = ["list_samples", "load_sample"]

_FOLDER = DASHBOARD_ROOT / "sample_data"


@dataclass(frozen=True)
class Sample:
    """An entry of the catalogue. Only a synthetic set has true rules."""

    key: str
    title: str
    description: str
    file: str
    labels: list[str] | str
    """The label columns, or the one column that lists the labels."""
    credit: str
    true_rules: list[str] = field(default_factory=list)

    @property
    def path(self) -> Path:
        return _FOLDER / self.file


def list_samples() -> dict[str, Sample]:
    """The samples by key. The first is the one to open with."""
    catalogue = json.loads((_FOLDER / "samples.json").read_bytes())
    return {entry["key"]: Sample(**entry) for entry in catalogue["samples"]}


def load_sample(key: str) -> Dataset:
    """Read a sample, and name the data set after its title."""
    samples = list_samples()
    if key not in samples:
        raise DataError(f"There is no sample {key!r}. Choose from {', '.join(samples)}.")
    sample = samples[key]
    return replace(load_dataset(sample.path, labels=sample.labels), name=sample.title)
