import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage

from mlcore.decision import search
from mlcore.decision.distributions import Distribution
from mlcore.decision.f_measure import gfm, gfm_independent
from mlcore.decision.thresholds import online_thresholds, top_k
from mlcore.decision.trees import Chain, Hierarchy, all_sets
from mlcore.metrics import score

N_ROWS = 200
ROWS = np.arange(N_ROWS)


def random_joint(n_sets, spread=0.3):
    return np.random.default_rng(n_sets).dirichlet(np.full(n_sets, spread), N_ROWS)


def listed(joint, sets):
    rows = np.arange(len(joint)).repeat(len(sets))
    return Distribution(len(joint), rows, np.tile(sets, (len(joint), 1)), joint.ravel())


def f1_table(sets):
    both = sets.sum(1)[:, None] + sets.sum(1)
    return np.where(both, 2 * (1 * sets) @ sets.T / np.maximum(both, 1), 1)


def numbers(sets):
    return sets @ 2 ** np.arange(sets.shape[1])[::-1]


def random_children(n_leaves):
    if n_leaves == 1:
        return np.zeros((0, 2), int)
    return linkage(np.random.default_rng(0).random((n_leaves, 2)))[:, :2].astype(int)


def hierarchy_of(joint):
    children = random_children(joint.shape[1])
    mass, given = list(joint.T), np.ones((len(joint), 2 * joint.shape[1] - 1))
    for left, right in children:
        mass.append(mass[left] + mass[right])
        given[:, left], given[:, right] = mass[left] / mass[-1], mass[right] / mass[-1]
    return Hierarchy(len(joint), children, lambda rows, nodes: given[rows, nodes])


def leaf_numbers(paths):
    return paths.nodes if paths.nodes.ndim == 1 else numbers(paths.nodes)


either_tree = pytest.mark.parametrize("make_tree", [Chain.of, hierarchy_of])


@pytest.mark.parametrize("n_labels", [1, 2, 4, 6])
def test_gfm_is_as_good_as_trying_every_set(n_labels):
    sets, joint = all_sets(n_labels), random_joint(2**n_labels, 0.1)
    expected = joint @ f1_table(sets)
    chosen = numbers(listed(joint, sets).best_for_f1())
    assert expected[ROWS, chosen] == pytest.approx(expected.max(axis=1))


@pytest.mark.parametrize("n_labels", [1, 2, 5, 8])
def test_gfm_for_independent_labels_is_as_good_as_trying_every_set(n_labels):
    probabilities = np.random.default_rng(0).beta(0.5, 1, (N_ROWS, n_labels))
    probabilities[:20] = probabilities[:20].round(0)
    sets = all_sets(n_labels)
    expected = np.where(sets, probabilities[:, None], 1 - probabilities[:, None]).prod(
        2
    ) @ f1_table(sets)
    assert expected[ROWS, numbers(gfm_independent(probabilities))] == pytest.approx(
        expected.max(axis=1)
    )


def test_both_kinds_of_gfm_agree_on_many_independent_labels():
    probabilities = np.random.default_rng(0).random((6, 120)) ** np.c_[[0.1, 1, 3, 10, 40, 200]]
    by_size = np.zeros((6, 120, 120))
    by_size[:, :, 0] = probabilities
    for label in range(120):
        chance = probabilities[:, label, None, None] * (np.arange(120) != label)[:, None]
        by_size = by_size * (1 - chance) + np.roll(by_size, 1, axis=2) * chance
    assert (gfm_independent(probabilities) == gfm(by_size, (1 - probabilities).prod(axis=1))).all()


def test_the_mode_the_marginals_and_greedy_search_part_ways():
    joint = np.array([[0, 0, 0.3, 0.3, 0.4, 0, 0, 0]])
    assert search.epsilon_approximate(Chain.of(joint), 0).nodes.tolist() == [[1, 0, 0]]
    assert search.greedy(Chain.of(joint)).nodes.tolist() == [[0, 1, 0]]
    assert listed(joint, all_sets(3)).marginals()[0] == pytest.approx([0.4, 0.6, 0.3])


@either_tree
@pytest.mark.parametrize("n_leaves", [2, 8, 64])
def test_a_full_search_finds_the_mode(make_tree, n_leaves):
    joint = random_joint(n_leaves)
    tree = make_tree(joint)
    for found in (search.epsilon_approximate(tree, 0), search.beam(tree, n_leaves)):
        assert (leaf_numbers(found) == joint.argmax(axis=1)).all()
        assert found.probabilities == pytest.approx(joint.max(axis=1))


@pytest.mark.parametrize("width", [1, 2, 5])
def test_beam_search_keeps_the_likeliest_beginnings(width):
    joint = random_joint(64)
    for probabilities, found in zip(joint, search.beam(Chain.of(joint), width).nodes, strict=True):
        kept = [0]
        for depth in range(1, 7):
            mass = probabilities.reshape(2**depth, -1).sum(axis=1)
            kept = sorted((2 * n + on for n in kept for on in (0, 1)), key=lambda n: -mass[n])
            kept = kept[:width]
        assert numbers(found[None]) == kept[0]


@either_tree
@pytest.mark.parametrize("epsilon", [0.25, 0.125, 0.0625])
def test_epsilon_approximate_search_keeps_its_guarantee(make_tree, epsilon):
    joint = np.vstack([random_joint(64, spread) for spread in (0.03, 0.3, 3)])
    found, mode = search.epsilon_approximate(make_tree(joint), epsilon), joint.max(axis=1)
    probabilities = joint[found.rows, leaf_numbers(found)]
    assert (probabilities == mode)[mode >= epsilon].all()
    assert 0 < (mode - probabilities).max() <= epsilon - 2**-6
    assert (found.probabilities >= search.greedy(make_tree(joint)).probabilities).all()


@either_tree
def test_epsilon_of_a_half_is_greedy(make_tree):
    tree = make_tree(random_joint(64))
    assert (search.epsilon_approximate(tree, 0.5).nodes == search.greedy(tree).nodes).all()


@either_tree
def test_samples_are_unbiased_and_do_not_depend_on_other_rows(make_tree):
    def shares(joint, n_samples, seed):
        drawn, table = search.sample(make_tree(joint), n_samples, seed), np.zeros(joint.shape)
        table[drawn.rows, leaf_numbers(drawn)] = drawn.probabilities
        return table

    joint = random_joint(16)[:20]
    assert shares(joint, 5000, 0) == pytest.approx(joint, abs=0.001)
    assert np.mean([shares(joint, 3, s) for s in range(300)], 0) == pytest.approx(joint, abs=0.04)
    assert (shares(joint, 10, 0)[5:] == shares(joint[5:], 10, 0)).all()


@pytest.mark.parametrize("n_labels", [1, 2, 7, 60])
def test_searching_a_label_tree_equals_scoring_every_leaf(n_labels):
    random, children = np.random.default_rng(0), random_children(n_labels)
    given = random.beta(2, 1, (N_ROWS, 2 * n_labels - 1))
    tree, probabilities = (
        Hierarchy(N_ROWS, children, lambda rows, nodes: given[rows, nodes]),
        given.copy(),
    )
    for node in reversed(range(n_labels, 2 * n_labels - 1)):
        probabilities[:, children[node - n_labels]] *= probabilities[:, [node]]
    probabilities = probabilities[:, :n_labels]

    def table(leaves):
        found = np.zeros(probabilities.shape)
        found[leaves.rows, leaves.nodes] = leaves.probabilities
        return found

    thresholds = random.uniform(0, 0.5, n_labels)
    assert (
        table(search.leaves_above(tree, thresholds)) == probabilities * (probabilities > thresholds)
    ).all()
    for k in (1, 5):
        assert (table(search.top_leaves(tree, k)) == probabilities * top_k(probabilities, k)).all()


def test_top_k_takes_a_number_for_each_row_and_the_earlier_label_in_a_tie():
    scores = np.array([[1, 3, 3, 2], [4, 1, 2, 3]])
    assert top_k(scores, 1).tolist() == [[0, 1, 0, 0], [1, 0, 0, 0]]
    assert top_k(scores, np.array([0, 3])).tolist() == [[0, 0, 0, 0], [1, 0, 1, 1]]


def test_online_thresholds_come_close_to_each_labels_best():
    random = np.random.default_rng(0)
    probabilities = random.beta(0.5, [10, 3, 0.5], (5000, 3))
    truth = random.random(probabilities.shape) < probabilities
    for label, threshold in enumerate(online_thresholds(probabilities, truth)):
        of_label, true = probabilities[:, [label]], truth[:, [label]]
        best = max(score("macro_f1", true, of_label > cut) for cut in np.arange(0.02, 0.6, 0.02))
        assert score("macro_f1", true, of_label > threshold) > best - 0.015
        assert threshold == pytest.approx(best / 2, abs=0.02)
