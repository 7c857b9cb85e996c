import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import fbeta_score

from mlcore.data.encoding import encode_features
from mlcore.decision.thresholds import OBJECTIVES, best_thresholds
from mlcore.evolution import consequents
from mlcore.evolution.fitness.counting import HitCounter
from mlcore.evolution.fitness.hits import HitScoring
from mlcore.evolution.fitness.scoring import score_covers
from mlcore.evolution.genomes.common import SearchPlan
from mlcore.evolution.genomes.comparisons.kind import ComparisonGenomes
from mlcore.evolution.settings import Settings
from mlcore.evolution.token_competition import compete
from mlcore.features.space import build_space
from mlcore.kernels.bitsets import all_rows, pack, unpack
from mlcore.kernels.threads import Workers
from mlcore.metrics import METRICS, score
from tests.tables import mixed_table

SEEDS = st.integers(0, 2**31)
WORKERS = Workers()


def corrected_fitness(covers, fitness, positives):
    return compete(pack(covers), fitness, pack(positives), WORKERS, shared=False).corrected


def f_scores(positives, leaning):
    counter = HitCounter.of(pack(positives), pack(positives | True), all_rows(positives.shape[1]))
    return HitScoring.f_scores(counter, 0.0, Settings(precision_fitness=leaning))


def test_token_competition_gives_the_worked_values():
    covers = np.array([[1, 1, 1, 0], [0, 1, 1, 0], [0, 0, 0, 1]], bool)
    corrected = corrected_fitness(covers, np.float32([[3], [2], [1]]), np.ones((1, 4), bool))
    assert corrected.tolist() == [[2.25, 0, 0.25]]


@given(SEEDS)
def test_each_token_goes_to_the_earliest_fittest_individual_that_covers_it(seed):
    random = np.random.default_rng(seed)
    covers, belongs = random.random((12, 150)) < 0.2, random.random((3, 150)) < 0.4
    fitness = random.integers(1, 4, (12, 3)).astype(np.float32)
    expected = np.zeros((3, 12))
    for c, row in np.argwhere(belongs & covers.any(axis=0)):
        winner = np.argmax(fitness[:, c] * covers[:, row])
        expected[c, winner] += fitness[winner, c] / belongs[c].sum()
    assert corrected_fitness(covers, fitness, belongs) == pytest.approx(expected)


@pytest.mark.parametrize(("leaning", "beta"), [(False, 1), (True, 0.5)])
def test_fitness_is_an_f_score_for_small_and_large_covers(leaning, beta):
    random = np.random.default_rng(0)
    covers = random.random((4, 900)) < [[0.003], [0.01], [0.3], [0.9]]
    belongs = random.random((30, 900)) < 0.1
    fitness = score_covers(pack(covers), np.ones(4, np.int64), f_scores(belongs, leaning), WORKERS)
    for cover, own in zip(covers, fitness, strict=True):
        expected = fbeta_score(belongs.T, np.tile(cover, (30, 1)).T, beta=beta, average=None)
        assert own == pytest.approx(expected, abs=1e-6)


@given(SEEDS)
def test_local_search_finds_the_condition_that_trying_them_all_finds(seed):
    X, _ = mixed_table(100, seed)
    space = build_space(encode_features(X), WORKERS)
    comparisons, kind = space.comparisons, ComparisonGenomes(space, 1, 1, WORKERS)
    opposites = comparisons.known[comparisons.known_of] ^ comparisons.holds
    literals = unpack(np.stack([comparisons.holds, opposites], axis=1).reshape(-1, 2), len(X))
    random = np.random.default_rng(seed)
    # Choosing the column first gives those with one terminal their turn.
    feature = random.integers(len(comparisons.usual_bin))
    wanted = literals[random.integers(*2 * comparisons.first_terminal[feature : feature + 2])]
    wanted = wanted ^ (random.random(len(X)) < 0.1)
    plan = SearchPlan(
        aims=np.zeros(1, np.int64),
        in_play=comparisons.known[:1],
        tries=1,
        chance_of_adding=0.4,
        is_random_start=False,
        width=99,
        group_of_literal=np.zeros(len(literals), np.int32),
        forbidden_groups=np.zeros((1, 1), bool),
        longest=1,
    )
    genomes = np.zeros((1, *kind.shape), np.int32)
    kind.improve(genomes, plan, f_scores(wanted[None], leaning=False), True, seed)
    cover, _ = kind.express(genomes)
    covers = np.vstack([unpack(cover, len(X)), literals, np.ones(len(X), bool)])
    f1 = 2 * (covers & wanted).sum(axis=1) / (covers.sum(axis=1) + wanted.sum())
    assert f1[0] == pytest.approx(f1.max())


def test_a_row_belongs_to_its_own_label_set_or_to_each_that_it_contains():
    Y = np.array([[1, 1, 0]] * 5 + [[1, 0, 0], [1, 1, 1], [0, 0, 0]], bool)

    label_rows, known = pack(Y.T), pack(Y.T | True)

    def rows_of_each(found):
        labels, belongs, _ = found
        names = ["".join(np.array(list("abc"))[own]) for own in labels]
        return dict(zip(names, unpack(belongs, len(Y)).sum(axis=1), strict=True))

    assert rows_of_each(consequents.exact_sets(Y, known)) == {"a": 1, "ab": 5, "abc": 1}
    with_sets = consequents.labels_and_common_sets(Y, label_rows, known)
    assert rows_of_each(with_sets) == {"a": 7, "b": 6, "c": 1, "ab": 6}
    assert rows_of_each(consequents.single_labels(label_rows, known)) == {"a": 7, "b": 6, "c": 1}


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_pass_marks_come_close_to_the_best_single_cut(objective):
    random = np.random.default_rng(0)
    logits = random.normal([[-3], [-1], [0]], 1.5, (3, 3000))
    truth = random.random(logits.shape) < 1 / (1 + np.exp(-logits))
    cuts = best_thresholds(np.exp(logits), truth.astype(np.uint8), objective)
    sign = -1 if METRICS[objective].is_loss else 1
    scores = [sign * score(objective, truth.T, cut < logits.T) for cut in np.arange(-3, 1, 0.1)]
    assert sign * score(objective, truth.T, cuts < logits.T) > max(scores) - 0.01
