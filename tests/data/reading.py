"""What the readers' tests share."""

import io
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from mlcore import DataError
from mlcore.data.options import ReadOptions
from mlcore.data.reading.glance import Glance
from mlcore.data.reading.source import Source

INPUTS = Path(__file__).parent / "inputs"


def source(content, name="t.csv"):
    return Source({name: content.encode() if isinstance(content, str) else content})


def read(content, labels=None, name="t.csv", **choices):
    return source(content, name).dataset(options(labels, **choices))


def options(labels=None, **choices):
    return ReadOptions.of(labels=labels, **choices)


def glance(opened, **choices):
    return Glance(opened.document, options(**choices), None)


def new_rows(content, columns, labels=(), name="t.csv", like=None, **choices):
    return source(content, name).rows(columns, labels, options(**choices), like)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def values(frame):
    return {name: [None if pd.isna(v) else v for v in frame[name]] for name in frame}


def said(data):
    return " ".join(data.notices)


def refusal(function, *arguments, **keywords):
    with pytest.raises(DataError) as raised:
        function(*arguments, **keywords)
    return str(raised.value)


def column(cells, separator=",", **choices):
    """Read a table whose first column, `x`, holds these cells."""
    rows = [["x", "k", "a", "b"]] + [[f'"{c}"', "k", "1", "0"] for c in cells]
    return read("\n".join(separator.join(row) for row in rows), -2, **choices)
