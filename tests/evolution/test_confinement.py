import ast
from pathlib import Path

import numpy as np
import pytest

from mlcore import make_learner
from mlcore.evolution.genomes.kinds import GENOME_KINDS
from mlcore.evolution.settings import PARAMETERS
from mlcore.evolution.voting.kinds import VOTINGS
from mlcore.kernels.bitsets import unpack
from mlcore.rules.expressions import ALWAYS
from mlcore.rules.voting import VOTING_KINDS
from mlcore.selection.sizes import Selection
from tests.tables import mixed_table

ROOT = Path(__file__).parents[2]
NAMES = set(PARAMETERS["voting"].choices)
CLASSES = {type(kind).__name__ for kind in VOTING_KINDS.values()}
CLASSES |= {voting.__name__ for voting in VOTINGS.values()}
MAY_COMPARE = ("mlcore/evolution/settings.py", "mlcore/runs/storage/upgrades/")
"""The parameter's declaration, and the frozen code of an older release."""


def branches_on_voting(source):
    """Return the lines that compare with a voting's name, or ask for its class."""
    return [
        part.lineno
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Compare | ast.MatchValue | ast.MatchClass)
        or (isinstance(node, ast.Call) and getattr(node.func, "id", "") == "isinstance")
        for part in ast.walk(node)
        if (isinstance(part, ast.Constant) and part.value in VOTING_KINDS)
        or (isinstance(part, ast.Name) and part.id in CLASSES)
    ]


@pytest.mark.parametrize(
    "source",
    [
        "rules.voting != 'weighted'",
        "name in ('other', 'first')",
        "isinstance(voting, AnyVoting)",
        "match learner:\n case GCClassifier(voting='any'): pass",
    ],
)
def test_each_way_to_branch_is_noticed(source):
    assert branches_on_voting(source)


def test_code_asks_a_voting_what_it_does_and_never_which_it_is():
    paths = [ROOT / "app.py", *ROOT.glob("mlcore/**/*.py"), *ROOT.glob("pages/**/*.py")]
    found = {p.relative_to(ROOT).as_posix(): branches_on_voting(p.read_bytes()) for p in paths}
    assert not {n: lines for n, lines in found.items() if lines and not n.startswith(MAY_COMPARE)}


def test_each_choice_of_voting_and_genome_has_its_class():
    assert VOTINGS.keys() == VOTING_KINDS.keys() - {"class"} == NAMES
    assert tuple(GENOME_KINDS) == PARAMETERS["genome"].choices


@pytest.mark.parametrize("name", ["gc-k", "gep-mlc", "br-gepclass"])
def test_a_path_can_be_chosen_by_another_selector(name):
    X, Y = mixed_table(100)
    trainer, given = make_learner(name, random_state=0).start(X, Y), []

    def longest_and_always_true(pool, task):
        given.extend([pool, task])
        candidates = np.array([pool.lengths.argmax(), len(pool.covers) + 1])
        baselines = np.zeros(Y.shape[1])
        yield 1, Selection(candidates, np.arange(2), np.ones(2), baselines)

    rules = trainer.path(0, longest_and_always_true).recommended
    pool, task = given
    assert (rules.fires(X)[:, 0] == unpack(pool.covers[pool.lengths.argmax()], len(X))).all()
    assert rules[1].body == ALWAYS
    assert np.array_equal(task.Y, Y)
    assert (pool.only_consequents is not None) == (name == "br-gepclass")
