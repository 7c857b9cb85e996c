"""Choosing rules that each give their labels by themselves."""

import numpy as np
from scipy import sparse

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evolution.fitness import FScores, score_covers
from mlcore.evolution.rule_path import Selection, Sized, reading_order
from mlcore.evolution.selection import set_cover
from mlcore.evolution.selection.pool import Pool
from mlcore.evolution.selection.set_cover import MOST_OPTIONS, Choice, Problem, Terms
from mlcore.evolution.task import LEAST_USEFUL_PRECISION, Task
from mlcore.evolution.token_competition import play
from mlcore.kernels.bitsets import Bits, Floats, Ints, sizes

FALLING_PRECISION = (0.8, 0.65, 0.5, 0.4, 0.3, 0.0)
"""Precise rules are chosen first: a broad one, chosen early, would leave them nothing to gain."""


def select_any(pool: Pool, task: Task) -> Sized:
    offered = task.settings.short_rules and task.settings.final_selection
    common = np.flatnonzero(offered & (task.frequencies >= _floor(task)))
    return choose(pool.with_always_true(len(common), task.all_rows), task, common)


def choose(pool: Pool, task: Task, default_labels: Ints) -> Sized:
    """The pool ends with an always-true candidate for each label that may go to every row."""
    if not task.settings.final_selection:
        yield 0, _token_winners(pool, task)
        return
    covers, lengths, _ = pool
    problem, hits = _problem(pool, task, default_labels)
    choice = Choice.empty(problem, task.n_rows)
    budget, unlimited = task.settings.budget(len(task.label_rows)), int(lengths.sum())

    def settled(choice: Choice, terms: Terms) -> tuple[int, Selection]:
        set_cover.settle(problem, choice, terms, True)
        in_use = np.flatnonzero(choice.heads)
        users, places = np.nonzero(choice.heads[in_use, None] >> np.arange(MOST_OPTIONS) & 1)
        members = in_use[users]
        labels = problem.options[members, places]
        doubt = problem.optimism[labels] * lengths[members]
        rule, covered = members, sizes(covers[members] & task.known_rows[labels])
        if task.settings.combines:  # One always-true rule is enough.
            rule = np.where(lengths[members] > 0, members, len(covers) - 1)
        return int(choice.spent[0]), _selection(
            task, rule, labels, hits[members, places], covered, doubt, choice.given
        )

    for precision in FALLING_PRECISION:
        set_cover.settle(problem, choice, Terms(0.0, 1.0, precision, unlimited), False)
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


def _problem(pool: Pool, task: Task, default_labels: Ints) -> tuple[Problem, Ints]:
    """Return the selection problem, and each candidate's hits for each of its options."""
    covers, lengths, homes = pool
    settings = task.settings
    options = np.empty((len(covers), MOST_OPTIONS), np.int64)
    hits = np.empty_like(options)
    scoring = FScores.of(task.label_rows, task.known_rows, task.all_rows, np.empty(0), settings)
    task.workers.run(
        set_cover.list_options, covers, scoring, _floor(task), options, hits, n_rules=len(covers)
    )
    if homes is not None:
        own = options == task.consequents().labels.argmax(axis=1)[homes, None]
        options[:, 0], hits[:, 0] = np.where(own, options, -1).max(1), (hits * own).max(1)
        options[:, 1:] = -1
    defaults = np.arange(len(covers) - len(default_labels), len(covers))
    options[lengths == 0] = -1
    if task.n_rows >= settings.min_coverage:
        options[defaults, 0] = default_labels
        hits[defaults, 0] = sizes(task.label_rows[default_labels])
    candidates, places = np.nonzero(options >= 0)
    labels = options[candidates, places]
    by_label = np.argsort(labels, kind="stable")
    problem = Problem(
        covers,
        lengths,
        options,
        labels[by_label].searchsorted(np.arange(len(task.label_rows) + 1)),
        candidates[by_label],
        task.label_rows,
        task.all_rows ^ task.known_rows,
        task.optimism(task.label_rows, task.known_rows),
        OBJECTIVES.index(settings.objective),
        MOST_OPTIONS if task.settings.combines else 1,
        task.workers.slice_size,
    )
    return problem, hits


def _token_winners(pool: Pool, task: Task) -> Selection:
    """Return the thesis's classifier: each token winner, with all that it won for."""
    covers, lengths, homes = pool
    settings = task.settings
    given_labels, belongs, known = task.consequents()
    scoring = FScores.of(belongs, known, task.all_rows, task.optimism(belongs, known), settings)
    fitness = np.empty((len(covers), len(belongs)), np.float32)
    everyone = np.arange(len(covers))
    task.workers.run(score_covers, covers, lengths, everyone, scoring, fitness, n_rules=len(covers))
    corrected = play(covers, fitness, belongs, homes, task.workers).corrected
    order = np.argsort(-corrected.max(axis=0), kind="stable")
    if settings.max_conditions:
        order = order[np.cumsum(lengths[order]) <= settings.max_conditions]
    won = sparse.csr_array(corrected.T[order] > 0) @ given_labels
    places, labels = np.nonzero(won)
    members = order[places]
    hits, covered = (
        sizes(covers[members] & own[labels]) for own in (task.label_rows, task.known_rows)
    )
    kept = hits / covered >= settings.min_precision
    members, labels = members[kept], labels[kept]
    given = np.zeros_like(task.label_rows)
    np.bitwise_or.at(given, labels, covers[members])
    return _selection(
        task, members, labels, hits[kept], covered[kept], np.zeros(len(labels)), given
    )


def _selection(
    task: Task, members: Ints, labels: Ints, hits: Ints, covered: Ints, doubt: Floats, given: Bits
) -> Selection:
    """Estimate each vote's probability, and each label's where no rule gives it."""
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
