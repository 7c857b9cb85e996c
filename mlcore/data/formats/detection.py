"""Which format a file has: by its first bytes, else by its name, else by its first line."""

from itertools import islice

from mlcore.data.formats import database
from mlcore.data.formats.archives import is_ods, is_zip
from mlcore.data.formats.endings import FORMAT_NAMES
from mlcore.data.formats.files import File
from mlcore.data.formats.libsvm import looks_like_libsvm
from mlcore.data.formats.records import looks_like_fasttext
from mlcore.data.formats.text import TextFile
from mlcore.support.errors import DataError

TEXT_FORMATS = ("CSV", "JSON", "ARFF", "LIBSVM", "fastText")

_BY_SUFFIX = {
    **dict.fromkeys([".csv", ".tsv"], "CSV"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "JSON"),
    **dict.fromkeys([".svm", ".libsvm"], "LIBSVM"),
    ".arff": "ARFF",
}
_BINARY_SUFFIXES = (".xlsx", ".ods", ".parquet", ".sqlite", ".sqlite3")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
# An ARFF file may open with pages of comments.
_TOP_LINES = 1000


def format_of(file: File) -> str:
    if is_zip(file):
        return "OpenDocument" if is_ods(file) else "Excel"
    signature = file.signature
    if signature.startswith(_OLD_OFFICE):
        return "Excel"
    # A table's first column may be named PAR1 too. In Parquet, byte 21 then opens the first page.
    if signature.startswith(b"PAR1\x15" if file.suffix == ".csv" else b"PAR1"):
        return "Parquet"
    if signature.startswith(database.SIGNATURE):
        return "SQLite"
    if file.suffix in _BINARY_SUFFIXES:
        raise DataError(f"{file.name} is not the {file.suffix} file that its name says it is.")
    return _BY_SUFFIX.get(file.suffix) or _text_format(TextFile(file))


def _text_format(text: TextFile) -> str:
    statements = (line.strip().lower() for line in islice(text.lines(), _TOP_LINES))
    first = next((line for line in statements if line and not line.startswith("%")), "")
    if first.startswith(("@relation", "@attribute")):
        return "ARFF"
    if first.startswith(("{", "[{")) or first == "[":
        return "JSON"
    if first.startswith("<"):
        raise DataError(f"{text.name} is not {FORMAT_NAMES}. Save it as CSV.")
    if looks_like_fasttext(text):
        return "fastText"
    return "LIBSVM" if looks_like_libsvm(text) else "CSV"
