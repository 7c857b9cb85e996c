"""The thesis's classifier, with no final selection: each token winner, with all that it won for."""

import numpy as np
from scipy import sparse

from mlcore.evolution.fitness.counting import HitCounter
from mlcore.evolution.fitness.hits import HitScoring
from mlcore.evolution.fitness.scoring import keep_only, score_covers
from mlcore.evolution.guidance.forbidden import forbidden_consequents, sides_in_favour
from mlcore.evolution.task import Task
from mlcore.evolution.token_competition import compete
from mlcore.selection.pool import Pool
from mlcore.selection.selectors.cover.probabilities import Votes, with_probabilities
from mlcore.selection.sizes import Selection


def token_winners(pool: Pool, task: Task) -> Selection:
    """All candidates play the thesis's game once more. A budget keeps the fittest winners."""
    consequent_labels, positives, known = task.consequents()
    counter = HitCounter.of(positives, known, task.all_rows)
    scoring = HitScoring.f_scores(counter, task.lucky_hits, task.settings)
    forbidden = forbidden_consequents(pool.forbidden, sides_in_favour(consequent_labels))
    fitness = score_covers(pool.covers, pool.lengths, scoring, task.workers, forbidden)
    fitness = keep_only(pool.only_consequents, fitness)
    tokens = compete(pool.covers, fitness, positives, task.workers, shared=False)

    fittest_first = np.argsort(-tokens.corrected.max(axis=0), kind="stable")
    if task.settings.max_conditions:
        fittest_first = fittest_first[np.cumsum(pool.lengths[fittest_first]) <= task.budget]
    labels_won = sparse.csr_array(tokens.wins.T[fittest_first]) @ consequent_labels
    ranks, labels = np.nonzero(labels_won)
    votes = Votes(fittest_first[ranks], labels)

    hits, n_rows = votes.hits_and_rows(pool, task)
    is_precise = hits / n_rows >= task.settings.min_precision
    votes = Votes(votes.candidates[is_precise], votes.labels[is_precise])
    given = task.granted_rows()
    np.bitwise_or.at(given, votes.labels, pool.covers[votes.candidates])
    return with_probabilities(votes, given, pool, task)
