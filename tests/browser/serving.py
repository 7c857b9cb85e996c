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

FITTING_EACH_RIVAL_ONCE = """
import joblib
from mlcore.learners.black_box.learner import BlackBox
fit, fitted = BlackBox.fit, {}
def fit_once(self, *data, **more):
    if (key := joblib.hash((self.get_params(), data, more))) not in fitted:
        fitted[key] = vars(fit(self, *data, **more)).copy()
    vars(self).update(fitted[key])
    return self
BlackBox.fit = fit_once
"""
"""A prelude for a server that many tests share. Each would spend seconds on the same black box."""

AT_FULL_PACE = """
from pages.state import visit
visit.PACES[visit.USUAL_PACE] = 0.0
"""
"""A prelude that lets a run go as fast as it can, unless a test asks for a slow one."""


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
