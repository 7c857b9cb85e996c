"""The formats that are read, and how their files' names end."""

FORMAT_NAMES = "CSV, TSV, xlsx, xls, ods, Parquet, JSON, SQLite, fastText, ARFF or LIBSVM"
WORKBOOKS = ("Excel", "OpenDocument")
DATA_ENDINGS = (
    *(".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet"),
    *(".json", ".jsonl", ".ndjson", ".sqlite", ".sqlite3", ".db", ".arff", ".svm", ".libsvm"),
    *(".gz", ".bz2", ".zip"),
)
