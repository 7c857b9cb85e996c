"""Rules on raw text, beside TF-IDF with logistic regression."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

from benchmarks.protocol import VOTINGS, Fold, folds, markdown, measure, timed_fit
from mlcore import load_dataset
from mlcore.runs.jobs import warmup

FILES = ("banking.csv", "goemotions.csv.gz")


def measure_all(folder: Path) -> None:
    rows = {}
    for path in (paths := [folder / name for name in FILES]):
        own = list(folds(data := load_dataset(path)))
        results = {voting: [measure(fold, voting=voting) for fold in own] for voting in VOTINGS}
        for name, each in (results | {"TF-IDF": [_tf_idf(fold) for fold in own]}).items():
            rows[f"{data.name}, {name}"] = pd.DataFrame(each).mean()
    print(markdown(pd.DataFrame(rows).T[["micro_f1", "conditions", "seconds"]]), flush=True)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        seconds, mebibytes = pool.submit(_from_file_to_rules, paths[-1]).result()
    print(f"From {paths[-1].name} to rules: {seconds:.1f} s, and at most {mebibytes} MiB.")
    tenth = len(data.Y) // 10
    small, large = (timed_fit(data.X[:n], data.Y[:n])[1] for n in (tenth, 10 * tenth))
    print(f"Ten times the rows take {large / small:.1f} times as long.\n", flush=True)


def _tf_idf(fold: Fold) -> dict[str, float]:
    """The threshold is tuned on a fifth of the training rows. The time is that of one fit."""
    (X, Y), logistic = fold.training, OneVsRestClassifier(LogisticRegression(C=10, max_iter=300))
    model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), min_df=2), logistic)
    tuning, cuts = np.arange(len(Y)) % 5 == 0, np.arange(0.05, 0.6, 0.025)
    chances = model.fit(X["text"][~tuning], Y[~tuning]).predict_proba(X["text"][tuning])
    cut = max(cuts, key=lambda cut: f1_score(Y[tuning], chances > cut, average="micro"))
    began = time.perf_counter()
    model.fit(X["text"], Y)
    seconds = time.perf_counter() - began
    return fold.scores(model.predict_proba(fold.data.X["text"][fold.held]) > cut) | {
        "seconds": seconds
    }


def _from_file_to_rules(path: Path) -> tuple[float, int]:
    warmup.compile_engine()
    began = time.perf_counter()
    data = load_dataset(path)
    timed_fit(data.X, data.Y)
    return time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
