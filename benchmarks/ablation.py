"""What each part of the algorithm is worth: the scores with one part left out at a time."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.interactions import measure_problem
from benchmarks.problems import Form
from benchmarks.protocol import FEW_SEEDS, by_set, measure, print_table, ten_sets, with_spread
from mlcore.evolution.parts import Parts
from mlcore.evolution.settings import NO_BREEDING, PARAMETERS

INTERACTIONS: list[tuple[str, Form, int]] = [
    ("multiplexer 37", "bits", 60),
    ("parities of 4", "measurements", 30),
]
"""Each with about as many generations as the default takes to solve it."""
NAMED_PARTS = [field.name for field in fields(Parts)]


def switches(folder: Path) -> None:
    """Turn off each switch among the settings, and then all the genetic operators."""
    changes: dict[str, dict[str, Any]] = {"nothing": {}}
    for name, parameter in PARAMETERS.items():
        if parameter.type is bool and name not in NAMED_PARTS:
            changes[name] = {name: False}
    changes["breeding"] = NO_BREEDING
    rows = {
        title: _on_ten_sets(folder, change) | _on_interactions(change)
        for title, change in changes.items()
    }
    print_table(pd.DataFrame(rows).T.rename_axis("without"))


def named_parts(_folder: Path) -> None:
    """Leave out each of the parts that share a switch: see mlcore/evolution/parts.py."""
    rows = {name: _on_interactions({"without": (name,)}) for name in NAMED_PARTS}
    print_table(pd.DataFrame(rows).T.rename_axis("without"))


def _on_ten_sets(folder: Path, change: dict[str, Any]) -> dict[str, str]:
    sets = ten_sets(folder)
    micro_f1 = by_set(sets, measure, **change)["micro_f1"]
    losses = by_set(sets, measure)["micro_f1"] - micro_f1
    return {
        "ten sets": f"{micro_f1.mean():.3f}",
        "largest loss": f"{losses.max():.3f} {losses.idxmax()}" if losses.max() > 0 else "",
    }


def _on_interactions(change: dict[str, Any]) -> dict[str, str]:
    return {
        name: with_spread(
            measure_problem(name, form, seed, generations=generations, **change)["accuracy"]
            for seed in FEW_SEEDS
        )
        for name, form, generations in INTERACTIONS
    }
