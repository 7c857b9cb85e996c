"""A seed's rules, pinned for every kind of data and setting.

Stored runs tell by `EDITION` whether a replay would find their rules, and this keeps it honest.
After a change that is meant to alter the rules, raise it and record them anew:

    python -m tests.evolution.test_edition
"""

import json
import warnings
import zlib
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks import synthetic
from mlcore import make_learner
from mlcore.data.samples import load_sample
from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evolution.edition import EDITION
from mlcore.evolution.settings import ADDITIONS, PARAMETERS
from tests.tables import mixed_table

RECORD = Path(__file__).with_name("edition.json")
SAMPLES = "tickets", "machines", "garden", "zoo", "care"
BRIEF = {"generations": 6}
GUIDANCE = {
    "kept": "KEEP IF size > 12 THEN big\nKEEP IF flag = 1 AND colour = red THEN warm",
    "bans": "NEVER count\nNEVER day FOR big\nNEVER missing\nbig RISES WITH size",
    "short": "AT MOST 1 CONDITIONS",
    "promises": "big PRECISION 0.9\nlate RECALL 0.9",
}


@cache
def table(name):
    """Return the arguments of `fit`."""
    if name in (*SAMPLES, "rooms", "banking"):
        data = load_sample(name)
        return data.X, data.Y
    if name == "rare labels":
        return synthetic.make(2000, 100, 60)
    random = np.random.default_rng(0)
    X, Y = mixed_table(900)
    if name == "lists":
        tools = np.array(["java", "rust", "sql", "perl"])
        has = random.random((len(X), len(tools))) < 0.4
        return X.assign(tools=[tools[row].tolist() for row in has]), Y.assign(
            data=has[:, 2] * Y.big
        )
    if name == "classes":
        return X, np.select([Y.big == 1, Y.warm == 1, Y.late == 1], ["a", "b", "c"], "d")
    if name == "grades":
        grades = pd.Categorical.from_codes(Y.sum(axis=1), ["none", "low", "mid", "high"], True)
        return X, pd.Series(grades, name="risk")
    if name == "weights":
        return X, Y, random.integers(1, 5, len(X))
    if name == "partly known":
        return X, Y.mask(random.random(Y.shape) < 0.2)
    return X, Y


def cases():
    """Yield each case's name, table, learner and settings."""
    for name in SAMPLES:
        yield f"{name} any", name, "gc-k", {}
        yield f"{name} weighted", name, "gc-k", {"voting": "weighted"}
        yield f"{name} formulas", name, "gep-mlc", {"generations": 5}
        yield f"{name} first", name, "lp-gepclass", {"generations": 5}
    for voting in ("any", "weighted"):
        settings = BRIEF | {"voting": voting}
        others = "rooms", "banking", "rare labels", "lists", "classes", "grades", "weights"
        for name in (*others, "partly known"):
            yield f"{name} {voting}", name, "gc-k", settings
        for title, text in GUIDANCE.items():
            yield f"guidance, {title} {voting}", "mixed", "gc-k", settings | {"guidance": text}
        for objective in OBJECTIVES:
            yield f"{objective} {voting}", "care", "gc-k", settings | {"objective": objective}
        yield f"small budget {voting}", "tickets", "gc-k", settings | {"max_conditions": 8}
        for name, parameter in PARAMETERS.items():
            if parameter.group == ADDITIONS or name == "token_competition":
                yield f"without {name} {voting}", "mixed", "gc-k", settings | {name: False}
    yield "classes macro_f1", "classes", "gc-k", BRIEF | {"objective": "macro_f1"}
    yield "classes unselected", "classes", "gc-k", BRIEF | {"final_selection": False}
    yield "least precision", "care", "gc-k", BRIEF | {"min_precision": 0.6, "min_coverage": 20}
    for learner in ("gc-1", "br-gepclass", "gc-k-published", "gep-mlc-published"):
        yield learner, "mixed", learner, BRIEF
    yield "ender", "mixed", "ender", {"n_rules": 30}


CASES = {title: case for title, *case in cases()}


def digests(name, learner, settings):
    """Return checksums of the recommended rules, and of the rules of every size."""
    with warnings.catch_warnings(action="ignore"):
        model = make_learner(learner, random_state=0, **settings).fit(*table(name))
    sizes = getattr(model, "path_", [model.rules_])
    texts = str(model.rules_), "\n\n".join(map(str, sizes))
    return [zlib.crc32(text.encode()) for text in texts]


def test_the_record_is_of_this_edition_and_of_these_cases():
    recorded = json.loads(RECORD.read_bytes())
    assert recorded["edition"] == EDITION
    assert recorded["rules"].keys() == CASES.keys()


@pytest.mark.parametrize("title", CASES)
def test_a_seed_gives_the_recorded_rules(title):
    assert digests(*CASES[title]) == json.loads(RECORD.read_bytes())["rules"][title]


if __name__ == "__main__":
    lines = (f"{json.dumps(title)}: {digests(*case)}" for title, case in CASES.items())
    rules = ",\n".join(lines)
    RECORD.write_text(f'{{"edition": {EDITION}, "rules": {{\n{rules}\n}}}}\n', "utf-8")
