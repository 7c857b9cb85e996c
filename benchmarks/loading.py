"""Time ARFF loading against liac-arff, and see how it grows with the file."""

import re
import shutil
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import arff
import pandas as pd
from scipy.sparse import coo_array

from benchmarks.protocol import data_files
from benchmarks.speed import fresh_processes, peak_mebibytes
from mlcore import DataError, load_dataset

SCALES = (1, 10)


def best_time(load: Callable[[], object], repeats: int) -> float:
    return min(timeit.repeat(load, number=1, repeat=repeats))


def header_and_rows(path: Path) -> tuple[bytes, bytes]:
    header, rows = re.split(rb"(?im)^@data\s*", path.read_bytes(), maxsplit=1)
    return header + b"@data\n", rows.rstrip() + b"\n"


def load_with_liac(path: Path, form: int) -> Any:
    with path.open(encoding="utf-8") as file:
        return arff.load(file, encode_nominal=True, return_type=form)


def frame_with_liac(path: Path, form: int) -> pd.DataFrame:
    parsed = load_with_liac(path, form)
    names = [name for name, _ in parsed["attributes"]]
    if form == arff.DENSE:
        return pd.DataFrame(parsed["data"], columns=names)
    values, rows, columns = parsed["data"]
    matrix = coo_array((values, (rows, columns)), shape=(max(rows) + 1, len(names)))
    return pd.DataFrame.sparse.from_spmatrix(matrix, columns=names)  # type: ignore[attr-defined]


def compare(paths: list[Path], repeats: int) -> None:
    print("| file | MB | rulescope, ms | liac-arff to lists, ms | liac-arff to a DataFrame, ms |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for path in paths:
        form = arff.COO if header_and_rows(path)[1].startswith(b"{") else arff.DENSE
        try:
            ours = best_time(partial(load_dataset, path), repeats)
        except DataError as error:
            print(f"Left out: {error}", file=sys.stderr)
            continue
        try:
            loads = (partial(load, path, form) for load in (load_with_liac, frame_with_liac))
            rival = " | ".join(f"{1000 * best_time(load, repeats):.1f}" for load in loads)
        except arff.ArffException:
            rival = "refuses the file | "
        print(f"| {path.stem} | {path.stat().st_size / 1e6:.2f} | {1000 * ours:.1f} | {rival} |")


def measure(path: Path, smallest: Path, repeats: int) -> tuple[int, float, float]:
    """Rows, seconds, and the memory that loading adds to a process that has warmed up."""
    load_dataset(smallest)
    before = peak_mebibytes()
    rows = len(load_dataset(path).X)
    memory = peak_mebibytes() - before
    return rows, best_time(partial(load_dataset, path), repeats), memory


def grow(paths: list[Path], repeats: int) -> None:
    by_size = sorted(paths, key=lambda path: path.stat().st_size)
    largest = {header_and_rows(path)[1].startswith(b"{"): path for path in by_size}
    print("| file | copies of its rows | rows | seconds | peak memory added, MiB |")
    print("| --- | ---: | ---: | ---: | ---: |")
    with fresh_processes() as fresh, tempfile.TemporaryDirectory() as folder:
        for is_sparse, path in largest.items():
            header, body = header_and_rows(path)
            shutil.copyfile(path.with_suffix(".xml"), Path(folder, f"{path.stem}.xml"))
            for scale in SCALES:
                copy = Path(folder, path.name)
                copy.write_bytes(header + body * scale)
                rows, seconds, memory = fresh.submit(measure, copy, by_size[0], repeats).result()
                name = f"{path.stem} ({'sparse' if is_sparse else 'dense'})"
                print(f"| {name} | {scale} | {rows:,} | {seconds:.2f} | {memory:.0f} |")


def measure_all(folder: Path, repeats: int = 9) -> None:
    compare(sorted(folder.glob("*.arff"), key=lambda path: path.stat().st_size), repeats)
    print()
    grow(data_files(folder), repeats // 3)
