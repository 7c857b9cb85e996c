"""Choosing rules that each give their labels by themselves."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evolution.fitness.f_scores import FScores, score_covers
from mlcore.evolution.guidance.forbidden import barred_consequents, sides_of
from mlcore.evolution.task import LEAST_USEFUL_PRECISION, Task
from mlcore.evolution.token_competition import play
from mlcore.kernels.bitsets import Bits, Floats, Ints, sizes
from mlcore.selection.pool import Pool
from mlcore.selection.promises import Luck, Offers, best_offer, foreseen
from mlcore.selection.rule_path import Selection, Sized, reading_order
from mlcore.selection.selectors import set_cover
from mlcore.selection.selectors.set_cover import MOST_OPTIONS, Choice, Problem, Terms

FALLING_PRECISION = (0.8, 0.65, 0.5, 0.4, 0.3, 0.0)
"""Precise rules are chosen first: a broad one, chosen early, would leave them nothing to gain."""
N_BARS = 40
LUCK = Luck(0.35, 0.42)


def select_any(pool: Pool, task: Task) -> Sized:
    offered = task.settings.short_rules and task.settings.final_selection
    common = np.flatnonzero(offered & (task.frequencies >= _floor(task)))
    return choose(
        pool.with_always_true(len(common) + bool(task.guide.promised), task.all_rows), task, common
    )


def choose(pool: Pool, task: Task, default_labels: Ints) -> Sized:
    """The pool ends with an always-true candidate for each label that may go to every row."""
    if not task.settings.final_selection:
        yield 0, _token_winners(pool, task)
        return
    covers, lengths, *_ = pool
    promised, notices = _keep_promises(pool, task)
    granted = task.guide.granted(task.label_rows)
    np.bitwise_or.at(granted, promised[1], covers[promised[0]])
    if settled_labels := list(task.guide.promised):
        pool = pool._replace(barred=pool.barred_for(len(granted)))
        pool.barred[:, 2 * np.array(settled_labels)] = True
        default_labels = np.setdiff1d(default_labels, settled_labels)
    problem = cover_problem(pool, task, default_labels, granted, _floor(task))
    choice = Choice.beside(granted & task.known_rows, problem, task.n_rows)
    taken = int(lengths[np.unique(promised[0])].sum())
    budget, unlimited = task.budget - taken, int(lengths.sum())

    def settled(choice: Choice, terms: Terms) -> tuple[int, Selection]:
        set_cover.settle(problem, choice, terms, True)
        set_cover.prune(problem, choice, terms)
        members, labels = np.hstack([promised, _votes(problem, choice)])
        doubt = problem.optimism[labels] * lengths[members]
        size = int(lengths[np.unique(members)].sum())
        if task.settings.combines:  # One always-true rule is enough.
            members = np.where(lengths[members] > 0, members, len(covers) - 1)
        found = _selection(task, covers, members, labels, doubt, choice.given)
        return size, found._replace(notices=notices)

    for precision in FALLING_PRECISION:
        set_cover.settle(problem, choice, Terms(0.0, 1.0, precision, unlimited), False)
    if ((noise := task.noise(choice.given)) > problem.optimism).any():
        problem = problem._replace(optimism=np.maximum(problem.optimism, noise))
        set_cover.settle(problem, choice, Terms(0.0, 1.0, 0.0, unlimited), False)
    price = affordable = 0.0
    while choice.spent[0] > budget:
        affordable, price = price, _raised(price)
        set_cover.settle(problem, choice, Terms(price, 1.0, 0.0, int(choice.spent[0])), False)
    if price:  # Fill what is left of the budget with the best rules that are still to be had.
        set_cover.settle(problem, choice, Terms(affordable, 1.0, 0.0, budget), True)
    yield settled(choice, Terms(0.0, 1.0, 0.0, budget))
    larger = choice.copy()
    for doubt in () if price else (0.6, 0.3):
        yield settled(larger, Terms(0.0, doubt, 0.0, budget))
    while choice.spent[0]:
        price = _raised(price)
        yield settled(choice, Terms(price, 1.0, 0.0, int(choice.spent[0])))


def trade_offs(label: int, pool: Pool, task: Task) -> Sized:
    """Choose rules for one label alone, from the most precise to the broadest."""
    pool = pool.with_always_true(1, task.all_rows)
    for place, members in enumerate(_rule_sets(pool, task, label, task.budget)[0]):
        labels = np.full(len(members), label)
        yield place, Selection(members, labels, np.ones(len(members)), task.frequencies)


def _keep_promises(pool: Pool, task: Task) -> tuple[Ints, tuple[str, ...]]:
    """Return the candidates and labels of the votes that keep them, and what falls short."""
    votes, notices, promised = list[tuple[int, int]](), list[str](), task.guide.promised
    room = task.budget // max(1, min(len(promised) + 1, len(task.label_rows)))
    for label, promises in promised.items():
        rule_sets, offers = _rule_sets(pool, task, label, room)
        best, short = best_offer(promises, *foreseen(task, label, offers, LUCK))
        votes += [(member, label) for member in rule_sets[best]]
        notices += short
    return np.array(votes, np.int64).reshape(-1, 2).T, tuple(notices)


def _rule_sets(pool: Pool, task: Task, label: int, room: int) -> tuple[list[Ints], Offers]:
    """Lower the precision at which a rule pays. The pool's last candidate is always true."""
    barred = np.ones((len(pool.covers), 2 * len(task.label_rows)), bool)
    barred[:, 2 * label] = pool.barred[:, 2 * label] if pool.barred.shape[1] else False
    granted, floor = task.guide.granted(task.label_rows), task.settings.min_precision
    always = np.array([label] * bool(task.frequencies[label] >= floor), np.int64)
    problem = cover_problem(pool._replace(barred=barred), task, always, granted, floor)
    problem = problem._replace(objective=set_cover.HAMMING)
    choice = Choice.beside(granted & task.known_rows, problem, task.n_rows)
    found: dict[tuple[int, ...], tuple[Any, ...]] = {(): (*choice.by_label[label, :2], 0)}
    rate = float(np.clip(task.frequencies[label], 1e-4, 0.5))
    for bar in expit(np.linspace(logit(0.9), logit(rate) - 2, N_BARS)).tolist():
        noise = task.noise(choice.given)
        own = problem._replace(bar=bar, optimism=np.maximum(problem.optimism, noise))
        set_cover.settle(own, choice, terms := Terms(0.0, min(1, 2.5 * bar), 0.0, room), True)
        set_cover.prune(own, choice, terms)
        found[*np.flatnonzero(choice.heads)] = (*choice.by_label[label, :2], choice.spent[0])
    if len(always):
        every = sizes(task.label_rows[label]), sizes(task.known_rows[label]), 0
        found[len(pool.covers) - 1,] = every
    return [np.array(own, np.int64) for own in found], Offers(*np.array(list(found.values())).T)


def _votes(problem: Problem, choice: Choice) -> Ints:
    """Return the candidate and the label of each."""
    in_use = np.flatnonzero(choice.heads)
    users, places = np.nonzero(choice.heads[in_use, None] >> np.arange(MOST_OPTIONS) & 1)
    return np.array([in_use[users], problem.options[in_use[users], places]])


def cover_problem(
    pool: Pool, task: Task, default_labels: Ints, granted: Bits, floor: float
) -> Problem:
    """A candidate may give only the labels for which its precision reaches the floor."""
    covers, lengths, homes, barred = pool
    settings = task.settings
    options = np.empty((len(covers), MOST_OPTIONS), np.int64)
    scoring = FScores.of(task.label_rows, task.known_rows, task.all_rows, np.empty(0), settings)
    arguments = (
        covers,
        barred,
        scoring,
        float(floor),
        task.least_rows,
        options,
        np.empty_like(options),
    )
    task.workers.run(set_cover.list_options, *arguments, n_rules=len(covers))
    if homes is not None:
        own = options == task.beside_kept().consequents().labels.argmax(axis=1)[homes, None]
        options[:, 0], options[:, 1:] = np.where(own, options, -1).max(1), -1
    options[lengths == 0] = -1
    if task.n_rows >= settings.min_coverage:
        options[len(covers) - len(default_labels) :, 0] = default_labels
    candidates, places = np.nonzero(options >= 0)
    labels = options[candidates, places]
    by_label = np.argsort(labels, kind="stable")
    return Problem(
        covers,
        lengths,
        options,
        labels[by_label].searchsorted(np.arange(len(task.label_rows) + 1)),
        candidates[by_label],
        task.label_rows,
        (task.all_rows ^ task.known_rows) | granted,
        task.optimism(task.label_rows, task.known_rows),
        OBJECTIVES.index(settings.objective),
        0.5,
        MOST_OPTIONS if task.settings.combines else 1,
        task.workers.slice_size,
    )


def _token_winners(pool: Pool, task: Task) -> Selection:
    """Return the thesis's classifier: each token winner, with all that it won for."""
    covers, lengths, homes, barred = pool
    settings = task.settings
    given_labels, belongs, known = task.beside_kept().consequents()
    scoring = FScores.of(belongs, known, task.all_rows, task.optimism(belongs, known), settings)
    fitness = np.empty((len(covers), len(belongs)), np.float32)
    everyone = np.arange(len(covers))
    arguments = covers, lengths, barred_consequents(barred, sides_of(given_labels)), everyone
    task.workers.run(score_covers, *arguments, scoring, fitness, n_rules=len(covers))
    corrected = play(covers, fitness, belongs, homes, task.workers).corrected
    order = np.argsort(-corrected.max(axis=0), kind="stable")
    if settings.max_conditions:
        order = order[np.cumsum(lengths[order]) <= task.budget]
    won = sparse.csr_array(corrected.T[order] > 0) @ given_labels
    places, labels = np.nonzero(won)
    members = order[places]
    hits, covered = (
        sizes(covers[members] & own[labels]) for own in (task.label_rows, task.known_rows)
    )
    kept = hits / covered >= settings.min_precision
    members, labels = members[kept], labels[kept]
    given = task.guide.granted(task.label_rows)
    np.bitwise_or.at(given, labels, covers[members])
    return _selection(task, covers, members, labels, np.zeros(len(labels)), given)


def _selection(
    task: Task, covers: Bits, members: Ints, labels: Ints, doubt: Floats, given: Bits
) -> Selection:
    """Estimate each vote's probability, and each label's where no rule gives it."""
    hits, covered = (
        sizes(covers[members] & own[labels]) for own in (task.label_rows, task.known_rows)
    )
    missed, left = sizes(task.label_rows & ~given), sizes(task.known_rows & ~given)
    baselines = (missed + 0.5) / (left + 1)
    confidence = (hits + 0.5 + doubt * baselines[labels]) / (covered + 1 + doubt)
    order = reading_order(members, labels, hits)
    return Selection(
        members[order], labels[order], confidence[order].round(4).clip(1e-4), baselines
    )


def _floor(task: Task) -> float:
    return max(task.settings.min_precision, LEAST_USEFUL_PRECISION)


def _raised(price: float) -> float:
    return 1.5 * price + 0.25
