"""What each part behind a switch is worth by itself: see mlcore/evolution/parts.py."""

from dataclasses import fields
from statistics import fmean
from typing import Any

import pandas as pd

from benchmarks.problems import PROBLEMS, Form
from benchmarks.protocol import folds, markdown
from mlcore import GCClassifier
from mlcore.data.dataset import Dataset
from mlcore.evolution.parts import Parts
from mlcore.rules.ruleset import RuleSet

SEEDS = range(3)
INTERACTIONS: list[tuple[str, Form, int]] = [
    ("multiplexer 37", "bits", 60),
    ("parities of 4", "measurements", 30),
]


def measure_all(sets: list[Dataset]) -> None:
    rows = {}
    for without in [(), *((field.name,) for field in fields(Parts))]:
        row = {"ten sets": fmean(_micro_f1(data, without) for data in sets)}
        for name, form, generations in INTERACTIONS:
            row[f"{name}, {form}, {generations}"] = _accuracy(name, form, generations, without)
        rows[without[0] if without else "nothing"] = row
    print(markdown(pd.DataFrame(rows).T.rename_axis("without")), flush=True)


def _rules(X: Any, Y: Any, without: tuple[str, ...], **settings: Any) -> RuleSet:
    trainer = GCClassifier(**settings).start(X, Y, without=without)
    while not trainer.ending:
        trainer.step()
    return trainer.path().recommended


def _micro_f1(data: Dataset, without: tuple[str, ...]) -> float:
    scores = []
    for fold in folds(data):
        for seed in SEEDS:
            rules = _rules(*fold.training, without, random_state=seed)
            scores.append(fold.scores(rules.predict(data.X[fold.held]))["micro_f1"])
    return fmean(scores)


def _accuracy(name: str, form: Form, generations: int, without: tuple[str, ...]) -> float:
    accuracies = []
    for seed in SEEDS:
        X, Y, new, truth = PROBLEMS[name].tables(seed, form)
        settings = {"generations": generations, "max_conditions": 400, "random_state": seed}
        accuracies.append((_rules(X, Y, without, **settings).predict(new) == truth).mean(axis=None))
    return fmean(accuracies)
