"""Measure quality, size and time, ours and the peers'. The result is Markdown tables."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from benchmarks import (
    browsing,
    classes,
    classroom,
    decoys,
    interactions,
    launching,
    loading,
    losses,
    named_parts,
    outcomes,
    promises,
    protocol,
    quality,
    speed,
    steadiness,
    suspects,
    text,
)
from mlcore.runs.jobs import warmup

HERE = Path(__file__).parent
PARTS: tuple[str, ...] = ("peers", "objectives", "additions", "threads", "growth", "memory")
PARTS += ("losses", "label-tree", "workbench", "live", "knobs", "classroom", "launch", "loading")
PARTS += (
    "text",
    "classes",
    "steadiness",
    "promises",
    "problems",
    "parts",
    "rooms",
    "problem-peers",
    "machines",
    "named-parts",
    "boomer",
    "many-classes",
    "decoys",
    "outcomes",
    "suspects",
)


def peer_environment(python: str) -> Path:
    """Install the peers in an environment of their own, and return its interpreter."""
    interpreter = HERE.parent / ".venv-peers" / "bin" / "python"
    if not interpreter.exists():
        subprocess.run([python, "-m", "venv", interpreter.parents[1]], check=True)
    install = ["-m", "pip", "install", "--quiet", "-r", str(HERE / "peer-requirements.txt")]
    subprocess.run([interpreter, *install], check=True, stdout=sys.stderr)
    return interpreter


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="holds NAME.arff files, each with its NAME.xml")
    add("--only", nargs="+", choices=PARTS, default=PARTS)
    add("--peer-python", default="python3.13", help="the peers need Python 3.12 or later")
    add("--chart", type=Path, default=Path("score-by-size.png"))
    options = parser.parse_args()
    if not (paths := protocol.data_files(options.folder)):
        parser.error(f"{options.folder} has no ARFF file with its XML")
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    sets = sorted(protocol.load_all(options.folder), key=lambda data: len(data.Y))
    warmup.compile_engine()
    largest = [path for path in paths if path.stem in {data.name for data in sets[-2:]}]
    parts = {
        "peers": lambda: quality.against_peers(
            sets, peer_environment(options.peer_python), options.chart
        ),
        "objectives": lambda: quality.objectives(sets),
        "additions": lambda: quality.additions(sets),
        "problems": interactions.problems,
        "parts": interactions.parts,
        "rooms": interactions.rooms,
        "problem-peers": lambda: interactions.against_peers(peer_environment(options.peer_python)),
        "machines": lambda: interactions.machines(peer_environment(options.peer_python)),
        "threads": lambda: speed.threads(sets),
        "named-parts": lambda: named_parts.measure_all(sets),
        "boomer": lambda: speed.beside_boomer(sets, peer_environment(options.peer_python)),
        "many-classes": speed.many_classes,
        "growth": speed.growth,
        "memory": speed.memory,
        "losses": lambda: losses.objectives(sets),
        "label-tree": losses.growth,
        "workbench": lambda: browsing.workbench(largest),
        "live": lambda: browsing.live([path for path in paths if path.stem == "emotions"]),
        "knobs": browsing.knobs,
        "classroom": classroom.measure,
        "text": lambda: text.measure_all(options.folder / "tables"),
        "classes": lambda: classes.measure_all(options.folder / "tables"),
        "steadiness": lambda: steadiness.measure_all(options.folder / "tables"),
        "promises": lambda: promises.measure_all(options.folder / "tables"),
        "suspects": lambda: suspects.measure_all(options.folder),
        "decoys": lambda: decoys.measure_all(options.folder),
        "outcomes": lambda: outcomes.measure_all(
            options.folder / "outcomes", peer_environment(options.peer_python)
        ),
        "launch": launching.measure,
        "loading": lambda: loading.measure_all(options.folder),
    }
    for name in options.only:
        print(f"## {name}\n", flush=True)
        parts[name]()


if __name__ == "__main__":
    main()
