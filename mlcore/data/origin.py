"""Where a data set comes from: its files, and the visitor's choices about them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

from mlcore.data import snapshot
from mlcore.data.dataset import Dataset, column_of
from mlcore.data.options import ReadOptions
from mlcore.data.reading.source import Source
from mlcore.data.samples import Sample, list_samples, load_sample
from mlcore.data.splits import USUAL_SHARE, Split, hold_out
from mlcore.support.npz import as_array


@cache
def _load_sample(key: str) -> Dataset:
    return snapshot.shared(load_sample(key))


@dataclass(frozen=True, eq=False)
class Files:
    """Names and contents, parsed once however often the choices change."""

    data: Mapping[str, bytes]
    test: Mapping[str, bytes] = field(default_factory=dict)

    @cached_property
    def source(self) -> Source:
        return Source(self.data, self.test)

    @cached_property
    def as_found(self) -> Dataset:
        """The reading with no choices, which all who take a file of the server's share."""
        return snapshot.shared(self.source.dataset(ReadOptions()))

    @cached_property
    def digest(self) -> str:
        return snapshot.digest_of(self.to_arrays())

    @cached_property
    def data_digests(self) -> list[str]:
        """The digest that each data file would have alone. They are sorted, to compare as lists."""
        if len(self.data) == 1 and not self.test:
            return [self.digest]
        return sorted(Files({name: content}).digest for name, content in self.data.items())

    def includes(self, other: "Files") -> bool:
        return other.data.items() <= self.data.items() and other.test.items() <= self.test.items()

    def to_arrays(self) -> dict[str, Any]:
        contents = enumerate([*self.data.values(), *self.test.values()])
        names = as_array({"data": list(self.data), "test": list(self.test)})
        return {"names": names} | {f"file {n}": as_array(content) for n, content in contents}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "Files":
        names = json.loads(arrays["names"].tobytes())
        contents = (arrays[f"file {n}"].tobytes() for n in range(len(arrays)))
        return cls(*({str(n): next(contents) for n in names[part]} for part in ("data", "test")))


@dataclass(frozen=True, eq=False)
class Origin:
    files: Files
    choices: Mapping[str, Any] = field(default_factory=dict)
    """The `options` that were given, as JSON."""
    sample: Sample | None = None
    share: float = USUAL_SHARE
    by: str | None = None
    """The column of groups or dates that rows are held out by. It is no feature unless kept."""

    @classmethod
    def of_sample(cls, key: str) -> "Origin":
        sample = list_samples()[key]
        return cls(
            Files({sample.file: sample.path.read_bytes()}), {"labels": sample.labels}, sample
        )

    @property
    def options(self) -> ReadOptions:
        return ReadOptions.of(**self.choices)

    @property
    def about(self) -> dict[str, Any]:
        """All but the files, as JSON."""
        sample = self.sample and self.sample.key
        return {"choices": self.choices, "sample": sample, "share": self.share, "by": self.by}

    @property
    def is_plain_sample(self) -> bool:
        """Whether a sample's key and the share say it all."""
        is_as_listed = self.sample is not None and self.choices == {"labels": self.sample.labels}
        return is_as_listed and not self.files.test and self.by is None

    def read(self) -> Dataset:
        if (sample := self.sample) and self.is_plain_sample:
            return _load_sample(sample.key)
        if self.choices or self.by is not None:
            data = self.files.source.dataset(self.options, held_out_by=self.by)
        else:
            data = self.files.as_found
        return snapshot.shared(replace(data, name=sample.title) if sample else data)

    def split(self, data: Dataset) -> Split:
        return hold_out(data, self.share, seed=0, by=column_of(data, self.by))
