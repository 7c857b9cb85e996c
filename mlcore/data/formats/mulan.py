"""Mulan's XML list of labels."""

import re
from xml.etree import ElementTree

from mlcore.data.formats.files import File
from mlcore.data.formats.text import TextFile
from mlcore.support.errors import DataError

_PART = re.compile(r"[-_.](?:train|test)\d*$", re.IGNORECASE)


def whole_name(stem: str) -> str:
    """NAME, for NAME-train and NAME-test."""
    return _PART.sub("", stem)


def read_label_names(file: File) -> list[str]:
    try:
        root = ElementTree.fromstring("".join(TextFile(file).lines()).lstrip())
    except ElementTree.ParseError as error:
        raise DataError(f"{file.name} is not well-formed XML: {error}.") from error
    names = [label.get("name", "") for label in root.iterfind(".//{*}label")]
    if not names:
        raise DataError(f'{file.name} names no labels. List each as <label name="..."/>.')
    return names
