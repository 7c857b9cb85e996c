"""A file's bytes as text. chardet names the encoding, unless the user does."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TextIO

import chardet

from mlcore.data.formats.files import File
from mlcore.data.notices import Notice
from mlcore.support.errors import DataError
from mlcore.support.messages import quoted

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16 LE",
    "utf-16-be": "UTF-16 BE",
    "utf-32": "UTF-32",
    "cp1252": "Windows-1252 (Western European)",
    "cp1251": "Windows-1251 (Cyrillic)",
    "cp1253": "Windows-1253 (Greek)",
    "cp1255": "Windows-1255 (Hebrew)",
    "cp1256": "Windows-1256 (Arabic)",
    "gb18030": "GBK (simplified Chinese)",
    "big5hkscs": "Big5 (traditional Chinese)",
    "cp932": "Shift JIS (Japanese)",
    "cp949": "Windows-949 (Korean)",
}
"""chardet chooses among these. Given a second Latin one, it misses the commonest: cp1252."""

_LOST = "\ufffd"
_MARKS_OF_BYTE_ORDER = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# chardet looks at this much by default.
_SAMPLE_BYTES = 200_000
# Legacy text seldom passes for UTF-8, so with this many good letters for each bad byte it is UTF-8.
_GOOD_FOR_EACH_BAD = 3
_CELL_ENDS = re.compile(rb"[,;\t\r\n]")
_FOREIGN_WORD = re.compile(rb"[\x80-\xff]{3,}|(?<!\S)(?:[\x80-\xff][@-\xff])+(?!\S)")
"""Letters of one byte each, or of two, of which the second may be ASCII."""
_WORDS = re.compile(r"[^\s,;|\"']+")


class TextFile:
    """`encoding` is the user's word.

    A few rows to predict tell chardet little. So for those, an encoding that gives some of the
    model's `known` names and categories comes first, and then its training file's `usual` one.
    """

    def __init__(
        self, file: File, encoding: str | None = None, usual: str = "", known: Collection[str] = ()
    ) -> None:
        self.file = file
        self.name = file.name
        cells = _telling_cells(file)
        self._sample = b"".join(cells)
        self._is_guess = encoding is None
        self.encoding = codecs.lookup(encoding or _detected(cells, usual, known)).name
        if _is_garbled(cells, self.encoding):
            what = f"not text in {encoding}" if encoding else "neither text nor a table's file"
            message = f"{self.name} is {what}. Set its encoding, or save it as CSV in UTF-8."
            raise DataError(message, option="encoding")

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """Each line is ended by a line feed, whatever ended it in the file."""
        with self.file.open() as content:
            encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
            try:
                yield io.TextIOWrapper(content, encoding, errors="replace")
            except UnicodeError as error:  # UTF-16 needs its mark, whatever `errors` says.
                message = f"{self.name} is not text in {self.encoding}. Set another encoding."
                raise DataError(message, option="encoding") from error

    def lines(self) -> Iterator[str]:
        with self.open() as stream:
            yield from map(without_padding, stream)

    def notices(self) -> list[Notice]:
        """Name a guessed encoding with a word to check it by, and a line that is damaged."""
        words = _WORDS.findall(self._sample.decode(self.encoding, "replace").lstrip("\ufeff"))
        foreign = [word for word in words if not word.isascii()]
        notices = []
        if self._is_guess and self.encoding != "utf-8" and words:
            sentence = (
                f"{self.name} was read as {ENCODINGS.get(self.encoding, self.encoding)}, which "
                f"gives words such as {quoted((foreign or words)[0])}. If that looks wrong, set "
                "the encoding."
            )
            is_sure = self.encoding.startswith("utf")
            notices.append(Notice.of(sentence, option="encoding", is_danger=not is_sure))
        lost = (number for number, line in enumerate(self.lines(), 1) if _LOST in line)
        if foreign and (number := next(lost, None)):
            sentence = (
                f"{self.name}, line {number}: a character is damaged, and was read as {_LOST}. "
                "Correct it, or set the encoding."
            )
            notices.append(Notice.of(sentence, option="encoding", line=number, is_danger=True))
        return notices


def without_padding(text: str) -> str:
    """Some programs fill up cells, or the end of a file, with zero bytes."""
    return text.replace("\0", "") if "\0" in text else text  # Looking is quicker than replacing.


def _telling_cells(file: File) -> Counter[bytes]:
    """Count what shows the encoding: the cells that are not ASCII, wherever they are.

    chardet expects prose. Given a whole table, it is swayed by the digits and the repeats. Each
    cell gets a space after it, since at the very end half a letter would pass.
    """
    cells = Counter[bytes]()
    with file.open() as stream:
        top = stream.read(_SAMPLE_BYTES)
        if top.startswith(_MARKS_OF_BYTE_ORDER) or b"\0" in top.rstrip(b"\0"):
            return Counter([top])  # In UTF-16, a comma's byte may be half of a letter.
        stream.seek(0)
        for block in iter(partial(stream.read, _SAMPLE_BYTES), b""):
            if not block.isascii():
                lines = block + stream.readline(_SAMPLE_BYTES)  # A block may end within a letter.
                cells.update(cell + b" " for cell in _CELL_ENDS.split(lines) if not cell.isascii())
                if sum(map(len, cells)) >= _SAMPLE_BYTES:
                    break
    return cells


def _detected(cells: Counter[bytes], usual: str, known: Collection[str]) -> str:
    sample = b"".join(cells)
    # To chardet, one stray byte rules UTF-8 out, and then every other letter would be garbled.
    if b"\0" not in sample and not _is_garbled(cells, "utf-8"):
        return "utf-8"
    candidates = ENCODINGS if b"\0" in sample or _has_another_script(sample) else ["cp1252"]
    found = chardet.detect(sample, include_encodings=candidates, compat_names=False)["encoding"]
    if found is None or found.startswith("utf"):
        return found or "utf-8"  # It names none for zero bytes among plain text.
    known_words = {word for word in _WORDS.findall(" ".join(known)) if not word.isascii()}
    if not (usual or known_words):
        return found
    fitting = [name for name in (usual, found, *ENCODINGS) if name and not name.startswith("utf")]
    return max(
        (name for name in fitting if name == found or not _is_garbled(cells, name)),
        key=lambda name: len(known_words & set(_WORDS.findall(sample.decode(name, "replace")))),
    )


def _has_another_script(sample: bytes) -> bool:
    """Whether the bytes past ASCII make whole words, and are no accents within Latin ones, or £££.

    Left to itself, chardet took a fifth of small Western tables for Cyrillic or Greek.
    """
    n_in_words = sum(len(word) for word in _FOREIGN_WORD.findall(sample) if len(set(word)) > 1)
    return n_in_words > 2 and 2 * n_in_words > sum(byte > 127 for byte in sample)


def _is_garbled(cells: Counter[bytes], encoding: str) -> bool:
    n_good = n_bad = 0
    for cell, n_times in cells.items():
        whole = cell.decode(encoding, "ignore")
        n_bad += n_times * (len(cell.decode(encoding, "replace")) - len(whole))
        n_good += n_times * (len(whole) - len(whole.encode("ascii", "ignore")))
    return n_good < _GOOD_FOR_EACH_BAD * n_bad
