"""Time loading: ARFF against liac-arff, and CSV against pandas.

`python -m benchmarks.loading` measures only CSV, on synthetic files.
"""

import re
import shutil
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import arff
import numpy as np
import pandas as pd
from scipy.sparse import coo_array

from benchmarks.protocol import data_files
from benchmarks.speed import fresh_processes, peak_mebibytes
from mlcore import DataError, load_dataset

SCALES = (1, 10)
TABLES = (
    (100_000, 20, "decimals"),
    (1_000_000, 20, "decimals"),
    (100_000, 100, "full precision"),
    (100_000, 200, "0 and 1"),
    (300_000, 20, "mixed"),
    (1_000_000, 20, "mixed"),
    (200_000, 20, "mixed, with an id and a time"),
    (500, 20_000, "decimals"),
    (500, 20_000, "0 and 1"),
    (500, 20_000, "mixed"),
)
CSV_READERS: dict[str, Callable[[Path], object]] = {
    "rulescope": partial(load_dataset, labels=-4),
    "pandas": pd.read_csv,
}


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


def write_table(path: Path, n_rows: int, n_features: int, cells: str) -> None:
    """A mixed table has decimals, counts, decimals with gaps and categories, a quarter each."""
    random = np.random.default_rng(0)
    makers: dict[str, Callable[[], Any]] = {
        "decimals": lambda: random.normal(size=n_rows).round(4),
        "counts": lambda: random.poisson(40, n_rows),
        "gaps": lambda: np.where(random.random(n_rows) < 0.2, np.nan, makers["decimals"]()),
        "categories": lambda: random.choice(["north", "south", "east", "far west"], n_rows),
        "full precision": lambda: random.normal(size=n_rows),
        "0 and 1": lambda: (random.random(n_rows) < 0.3).astype(int),
    }
    kinds = [cells] if cells in makers else list(makers)[:4]
    columns = {}
    if "an id" in cells:
        columns["id"] = [f"k{number:08x}" for number in random.permutation(n_rows)]
        columns["time"] = random.integers(10**9, 2 * 10**9, n_rows).astype("datetime64[s]").tolist()
    columns |= {f"x{place}": makers[kinds[place % len(kinds)]]() for place in range(n_features)}
    columns |= {f"y{place}": makers["0 and 1"]() for place in range(4)}
    pd.DataFrame(columns).to_csv(path, index=False)


def cost(reader: str, path: Path, small: Path, repeats: int) -> tuple[float, float, float]:
    """Seconds, processor seconds, and the memory that reading adds to a warm process."""
    read = CSV_READERS[reader]
    read(small)
    before = peak_mebibytes()
    read(path)
    memory = peak_mebibytes() - before
    work = min(timeit.Timer(partial(read, path), timer=time.process_time).repeat(repeats, 1))
    return best_time(partial(read, path), repeats), work, memory


def compare_csv(repeats: int = 3) -> None:
    print("| rows × features | cells | seconds | MiB | × time | × processor time | × memory |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    with fresh_processes() as fresh, tempfile.TemporaryDirectory() as folder:
        path, small = Path(folder, "large.csv"), Path(folder, "small.csv")
        write_table(small, 100, 8, "mixed")
        for n_rows, n_features, cells in TABLES:
            write_table(path, n_rows, n_features, cells)
            ours, theirs = (
                fresh.submit(cost, reader, path, small, repeats).result() for reader in CSV_READERS
            )
            ratios = " | ".join(f"{ratio:.1f}" for ratio in np.divide(ours, theirs))
            table = f"{n_rows:,} × {n_features:,} | {cells}"
            print(f"| {table} | {ours[0]:.2f} | {ours[2]:.0f} | {ratios} |", flush=True)


def measure_all(folder: Path, repeats: int = 9) -> None:
    compare(sorted(folder.glob("*.arff"), key=lambda path: path.stat().st_size), repeats)
    print()
    grow(data_files(folder), repeats // 3)
    print()
    compare_csv(repeats // 3)


if __name__ == "__main__":
    compare_csv()
