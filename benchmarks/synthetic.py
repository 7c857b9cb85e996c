"""Synthetic data sets of any size: sparse words, and labels that follow noisy planted rules."""

import string

import numpy as np
import pandas as pd
from scipy import sparse

from mlcore.support.arrays import Flags


def make(n_rows: int, n_features: int, n_labels: int) -> tuple[sparse.csr_array, Flags]:
    """Each label has two rules of two words, right four times in five. Most labels are rare."""
    random = np.random.default_rng(0)
    frequency = np.minimum(0.3, 1.2 / np.sqrt(np.arange(1, n_features + 1)))
    words = [np.flatnonzero(random.random(n_rows) < share) for share in frequency]
    Y = np.zeros((n_rows, n_labels), bool)
    for label in range(n_labels):
        for pair in random.choice(n_features, (2, 2), replace=False, p=frequency / frequency.sum()):
            rows = np.intersect1d(words[pair[0]], words[pair[1]])
            Y[rows[random.random(len(rows)) < 0.8], label] = True
        Y[random.integers(n_rows, size=Y[:, label].sum() // 5), label] = True
    rows, starts = np.concatenate(words), np.cumsum([0, *map(len, words)])
    X = sparse.csc_array((np.ones(len(rows)), rows, starts), (n_rows, n_features))
    return X.tocsr(), Y


def topics(n_rows: int, n_labels: int) -> tuple[sparse.csr_array, Flags]:
    """Texts over 5,000 words, with about three labels each, however many labels there are.

    A row's labels are of one topic, which has 20. Its 36 words are drawn in equal parts from its
    labels' words, its topic's, and all. Of a topic's labels, the first are the commonest.
    """
    random, n_words, n_topics = np.random.default_rng(0), 5000, n_labels // 20
    shares = 1 / np.arange(1, 21)
    topic = random.integers(n_topics, size=(n_rows, 1))
    labels = 20 * topic + random.choice(20, (n_rows, 3), p=shares / shares.sum())
    of_label, of_topic = (random.integers(n_words, size=(n, 15)) for n in (n_labels, n_topics))
    words = np.hstack(
        [
            of_label[labels.repeat(4, axis=1), random.integers(15, size=(n_rows, 12))],
            of_topic[topic, random.integers(15, size=(n_rows, 12))],
            random.integers(n_words, size=(n_rows, 12)),
        ]
    )
    cells = np.arange(n_rows).repeat(words.shape[1]), words.ravel()
    X = sparse.csr_array((np.ones(words.size), cells), (n_rows, n_words)).sign()
    Y = np.zeros((n_rows, n_labels), bool)
    np.put_along_axis(Y, labels, True, axis=1)
    return X, Y


def mixed(n_rows: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A business's table of 30 columns, some with gaps. Each of 10 labels has two noisy rules."""
    random = np.random.default_rng(0)
    days = np.datetime64("2020-01-01") + random.integers(2000, size=(2, n_rows))
    X = pd.DataFrame(
        {f"amount{n}": random.lognormal(3, 1, n_rows).round(2) for n in range(12)}
        | {f"count{n}": random.poisson(3 + n, n_rows) for n in range(6)}
        | {f"kind{n}": random.choice(list("abcdefghijkl")[: 3 + n], n_rows) for n in range(8)}
        | {f"flag{n}": random.random(n_rows) < 0.3 for n in range(2)}
        | {f"day{n}": column for n, column in enumerate(days)}
    )
    Y = pd.DataFrame(index=X.index)
    for n in range(10):
        first = (X[f"amount{n}"] > 30 + 10 * n) & (X[f"kind{n % 8}"] == "a")
        second = (X[f"count{n % 6}"] < 2) & X[f"flag{n % 2}"]
        Y[f"label{n}"] = 1 * (random.random(n_rows) < np.where(first | second, 0.8, 0.005))
    for n in range(0, 12, 3):
        X.loc[random.random(n_rows) < 0.05, f"amount{n}"] = np.nan
    return X, Y


def classes(n_rows: int, n_classes: int) -> tuple[pd.DataFrame, pd.Series]:
    """Each class is a normal cloud in 20 columns. The centres spread twice as far as a cloud."""
    random = np.random.default_rng(0)
    codes = random.integers(n_classes, size=n_rows)
    centres = 2 * random.normal(size=(n_classes, 20))
    X = pd.DataFrame(centres[codes] + random.normal(size=(n_rows, 20))).add_prefix("x")
    return X.round(3), pd.Series(codes).map("c{}".format)


def messages(n_rows: int) -> pd.DataFrame:
    """Texts of 60 invented words, 400 bytes a row, and 10 labels that each follow three words."""
    random = np.random.default_rng(0)
    letters = np.array(list(string.ascii_lowercase))
    lengths = random.integers(3, 9, size=30_000)
    vocabulary = np.array(["".join(random.choice(letters, length)) for length in lengths], object)
    zipf = 1 / np.arange(1, len(vocabulary) + 1)
    words = random.choice(len(vocabulary), (n_rows, 60), p=zipf / zipf.sum())
    table = pd.DataFrame({"text": [" ".join(row).capitalize() + "." for row in vocabulary[words]]})
    for label in range(10):
        is_said = np.isin(words, [100 + label, 200 + label, 300 + label]).any(axis=1)
        table[f"label{label}"] = 1 * (random.random(n_rows) < np.where(is_said, 0.9, 0.01))
    return table
