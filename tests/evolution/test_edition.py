"""Stored runs tell by `SEARCH` whether a replay would find their rules. This keeps it honest."""

import json
import zlib
from pathlib import Path

from mlcore import make_learner
from mlcore.data.samples import load_sample
from mlcore.evolution.state import SEARCH

LEARNERS = {
    "any": make_learner("gc-k"),
    "weighted": make_learner("gc-k", voting="weighted"),
    "formulas": make_learner("gep-mlc", generations=5),
    "first": make_learner("lp-gepclass", generations=5),
}


def test_a_seed_gives_the_rules_of_this_edition_of_the_search():
    recorded = json.loads(Path(__file__).with_name("edition.json").read_bytes())
    found = {}
    for key in dict.fromkeys(entry.split()[0] for entry in recorded["rules"]):
        data = load_sample(key)
        for name, learner in LEARNERS.items():
            rules = learner.set_params(random_state=0).fit(data.X, data.Y).rules_
            found[f"{key} {name}"] = zlib.crc32(str(rules).encode())
    advice = f"If the search was meant to change, raise SEARCH and record {json.dumps(found)}"
    assert recorded == {"search": SEARCH, "rules": found}, advice
