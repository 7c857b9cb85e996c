"""How long a class of visitors waits for one server, and how much memory that takes.

Meanwhile one more visitor works, without a break, on a large file of text.
"""

import asyncio
import random
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import psutil

from benchmarks import synthetic
from benchmarks.protocol import print_table
from benchmarks.visitor import Visitor, arrive
from mlcore.data.samples import list_samples
from tests.browser.serving import running_server

N_STUDENTS = 20
N_CLASSES = 6
THINKING_SECONDS = 2, 10
# The first two change only the final selection, and the others the whole search.
SLIDES = [("Most conditions", "50"), ("Most conditions", "10")]
SLIDES += [("Generations", "30"), ("Generations", "15"), ("Generations", "20")]
LARGE_FILE = "messages.csv"
LARGE_ROWS = 95_000  # They make 40 MB.
TEXT_ON_PAGE = {"rules": "held-out", "runs": "status-line", "evolve": "run-rules"}

Waits = dict[str, list[float]]


@contextmanager
def _timing(waits: Waits, name: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    waits[name].append(time.perf_counter() - began)


async def _attend(url: str, seat: int, waits: Waits) -> list[str]:
    """Do what a student would, and return the errors that were shown."""
    samples = list(list_samples())
    mind = random.Random(seat)

    async def think() -> None:
        await asyncio.sleep(mind.uniform(*THINKING_SECONDS))

    async with arrive(url, f"sample={samples[seat % len(samples)]}&seed={seat}") as student:
        with _timing(waits, "the first page, all at once"):
            await student.go("evolve")
            await student.sees("Press **Start**")
        await think()
        with _timing(waits, "Start to the end of the run"):
            with _timing(waits, "Start to the first rules"):
                await student.use("Start", trigger_value=True)
                await student.sees("run-rules")
            await student.sees("**Finished**")
        for page, text in TEXT_ON_PAGE.items():
            await think()
            with _timing(waits, "another page"):
                await student.go(page)
                await student.sees(text)
        await student.use("Live", bool_value=True)
        await student.sees("Change any setting")
        for slider, value in SLIDES:
            await think()
            with _timing(waits, "a live slider to the finished rules"):
                await student.use(slider, string_array_value={"data": [value]})
                await student.sees("**Finished**")
        return student.errors


async def _work_on_large_file(analyst: Visitor, waits: Waits) -> None:
    await analyst.go("")
    await analyst.sees("rulescope finds")
    with _timing(waits, "reading the large file"):
        await analyst.use("Or a file of the server's", string_value=LARGE_FILE)
        await analyst.sees(f"{LARGE_ROWS:,} rows")
    while True:
        await analyst.go("evolve")
        await analyst.sees("status-line")
        with _timing(waits, "a run on the large file"):
            await analyst.use("Start", trigger_value=True)
            await analyst.sees("**Finished**")
        for page in ("rules", "predict", ""):
            await analyst.go(page)
            await analyst.sees("status-line")
            await asyncio.sleep(min(THINKING_SECONDS))


async def _hold_class(url: str, n_students: int, waits: Waits) -> list[str]:
    shown = await asyncio.gather(*(_attend(url, seat, waits) for seat in range(n_students)))
    return [error for errors in shown for error in errors]


async def _hold_classes(url: str, server: psutil.Process, n_classes: int) -> None:
    errors = await _hold_class(url, 1, defaultdict(list))  # So that the server is warm.
    waits: Waits = defaultdict(list)
    memory = {}
    async with arrive(url, "") as analyst:
        working = asyncio.create_task(_work_on_large_file(analyst, waits))
        for number in range(1, n_classes + 1):
            going = asyncio.create_task(_hold_class(url, N_STUDENTS, waits))
            memory[f"class {number}"] = await _memory_during(going, server)
            errors += going.result()
        if working.done():
            working.result()  # It has failed.
        working.cancel()
        errors += analyst.errors

    shares = {"median": 0.5, "95 in 100": 0.95, "longest": 1}
    rows = {name: pd.Series(times).quantile([*shares.values()]) for name, times in waits.items()}
    print_table(pd.DataFrame(rows).T.set_axis([*shares], axis=1).rename_axis("seconds"), "{:.1f}")
    print_table(pd.DataFrame(memory).rename_axis("MiB"), "{:,.0f}")
    print(f"Errors shown: {len(errors)}", *errors[:3], sep="\n", flush=True)


async def _memory_during(task: asyncio.Task[list[str]], server: psutil.Process) -> dict[str, int]:
    """Each run on the large file takes memory for a while, so only the least shows a leak."""
    readings = []
    while not task.done():
        readings.append(_mebibytes(server))
        await asyncio.wait([task], timeout=1)
    return {"least": min(readings), "most": max(readings)}


def _mebibytes(process: psutil.Process) -> int:
    return sum(each.memory_info().rss for each in [process, *process.children()]) // 2**20


def measure(n_classes: int = N_CLASSES) -> None:
    with TemporaryDirectory() as home, TemporaryDirectory() as files:
        synthetic.messages(LARGE_ROWS).to_csv(Path(files, LARGE_FILE), index=False)
        with running_server(home, "--host", "127.0.0.1", "--data-dir", files) as server:
            asyncio.run(_hold_classes(server.url, psutil.Process(server.process.pid), n_classes))
