"""A real server on loopback, for the browser tests and the benchmarks."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
_BROWSERS = "chromium-headless-shell", "chromium", "chromium-browser"  # The lightest first.
CHROMIUM = next(filter(None, map(shutil.which, _BROWSERS)), None)


ON_TICKETS = """
from mlcore.data import samples
every = samples.list_samples()
samples.list_samples = lambda: {"tickets": every["tickets"]} | every
"""
"""A prelude that opens on a sample with gaps, numbers and categories, which is learned at once."""

QUICKLY = """
from unittest.mock import patch
patch.dict("pages.state.visit.PACES", {"Easy to watch": 0.0}).start()
patch.multiple(
    "mlcore.learners.black_box.tuning", C_VALUES=(1.0,), LEAST_ROWS_TO_BOOST=float("inf")
).start()
"""
"""A prelude under which a run is slow only if asked to be, and a black box is one regression.

Each Rules page begins a black box, and a whole one takes longer than most tests.
"""


class Server(NamedTuple):
    url: str
    process: subprocess.Popen[str]


@contextmanager
def running_server(
    home: Path | str, *flags: str, port: int = 0, prelude: str = "", on_tickets: bool = True
) -> Iterator[Server]:
    """Run the `rulescope` command, after the Python code in `prelude`."""
    if on_tickets:
        prelude = ON_TICKETS + prelude
    launch = f"{prelude}\nimport sys, mlcore.cli; sys.exit(mlcore.cli.main())"
    words = ["--port", str(port), "--no-browser", "--home", str(home), *flags]
    with subprocess.Popen(
        [sys.executable, "-c", launch, *words], cwd=ROOT, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            assert process.stdout is not None
            printed = (word for line in process.stdout for word in line.split())
            yield Server(next(word for word in printed if word.startswith("http://")), process)
        finally:
            process.terminate()
