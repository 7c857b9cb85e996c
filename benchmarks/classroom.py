"""How long thirty visitors of one server wait, and how much memory it takes."""

import asyncio
import random
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.protocol import markdown
from benchmarks.visitor import arrive
from mlcore.data.samples import list_samples
from tests.browser.serving import running_server

N_VISITORS, N_CLASSES = 30, 6
THINKING_SECONDS = 2, 10
BUDGETS = "100", "50", "20", "10", "5"

Waits = dict[str, list[float]]


async def _attend(url: str, seat: int, waits: Waits) -> list[str]:
    """Do what a student would, and return the errors that were shown."""
    samples, mind = list(list_samples()), random.Random(seat)

    @contextmanager
    def waiting(name: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        waits[name].append(time.perf_counter() - began)

    async def think() -> None:
        await asyncio.sleep(mind.uniform(*THINKING_SECONDS))

    async with arrive(url, f"sample={samples[seat % len(samples)]}&seed={seat}") as visitor:
        with waiting("the first page, all at once"):
            await visitor.go("evolve")
            await visitor.sees("Press **Start**")
        await think()
        with waiting("Start to the end of the run"):
            with waiting("Start to the first rules"):
                await visitor.use("Start", trigger_value=True)
                await visitor.sees("run-rules")
            await visitor.sees("**Finished**")
        for page, text in {"rules": "baseline", "runs": "Tick two", "evolve": "run-rules"}.items():
            await think()
            with waiting("another page"):
                await visitor.go(page)
                await visitor.sees(text)
        await visitor.use("Live", bool_value=True)
        await visitor.sees("Change any setting")
        for budget in BUDGETS:
            await think()
            with waiting("a live slider to the finished rules"):
                await visitor.use("Most conditions", string_array_value={"data": [budget]})
                await visitor.sees("**Finished**")
        return visitor.errors


async def _hold_class(url: str, n_visitors: int, waits: Waits) -> list[str]:
    shown = await asyncio.gather(*(_attend(url, seat, waits) for seat in range(n_visitors)))
    return [error for errors in shown for error in errors]


def _mebibytes(pid: int, field: str) -> int:
    status = Path(f"/proc/{pid}/status").read_text(encoding="ascii")
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) // 1024


def measure(n_classes: int = N_CLASSES) -> None:
    waits: Waits = defaultdict(list)
    with TemporaryDirectory() as home, running_server(home, "--host", "127.0.0.1") as server:
        errors = asyncio.run(_hold_class(server.url, 1, defaultdict(list)))
        memory = [_mebibytes(server.process.pid, "VmRSS")]
        for _ in range(n_classes):
            errors += asyncio.run(_hold_class(server.url, N_VISITORS, waits))
            memory.append(_mebibytes(server.process.pid, "VmHWM"))
    shares = {"median": 0.5, "95 in 100": 0.95, "longest": 1}
    rows = {name: pd.Series(own).quantile([*shares.values()]) for name, own in waits.items()}
    print(
        markdown(pd.DataFrame(rows).T.set_axis([*shares], axis=1).rename_axis("seconds"), "{:.1f}")
    )
    print(f"MiB after one visitor, then the peak after each class: {memory}")
    print(f"Errors shown: {len(errors)}", *errors[:3], sep="\n", flush=True)
