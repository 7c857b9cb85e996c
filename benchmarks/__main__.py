"""Measure the figures of docs/benchmarks.md, and print them as Markdown tables."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks import (
    ablation,
    browsing,
    classes,
    classroom,
    decoys,
    guidance,
    interactions,
    launching,
    loading,
    losses,
    outcomes,
    progress,
    quality,
    speed,
    suspects,
    text,
    thesis,
)
from mlcore.warmup import precompiling

PARTS: dict[str, Callable[[Path], None]] = {
    "scores": quality.scores,
    "times": quality.times,  # Before "peers", whose fits it would otherwise take over, out of turn.
    "peers": quality.peers,
    "chart": quality.chart,
    "thesis": thesis.compare,
    "decoys": decoys.count,
    "outcomes": outcomes.scorecards,
    "outcome-peers": outcomes.peers,
    "text": text.compare,
    "promises": guidance.promises,
    "survey": guidance.survey,
    "laws": interactions.laws,
    "classes": classes.compare,
    "suspects": suspects.count,
    "problems": interactions.problems,
    "switches": ablation.switches,
    "named-parts": ablation.named_parts,
    "objectives": quality.objectives,
    "losses": losses.objectives,
    "top-labels": losses.top_labels,
    "growth": speed.growth,
    "many-classes": speed.many_classes,
    "million-rows": speed.million_rows,
    # The rest are timed by the clock, and need a quiet machine.
    "threads": speed.threads,
    "loading": loading.compare,
    "launch": lambda _: launching.measure(),
    "live": lambda _: browsing.live(),
    "knobs": lambda _: browsing.knobs(),
    "classroom": lambda _: classroom.measure(),
}
"""Each is given the folder of the data sets, and prints its tables."""


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the data sets, as docs/benchmarks.md says")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
    parser.add_argument(
        "--progress",
        type=Path,
        help="a file that keeps the measurements, to go on from. Delete it when the code changes",
    )
    options = parser.parse_args()
    if not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder")
    if options.progress:
        progress.keep_in(options.progress)

    # The first is for this process, and the second for those that it starts.
    threadpool_limits(1)
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    precompiling.compile_all()
    for name in options.only:
        print(f"## {name}\n", flush=True)
        PARTS[name](options.folder)


if __name__ == "__main__":
    main()
