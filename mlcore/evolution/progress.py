import numpy as np
from scipy.special import entr
from mlcore.evolution.fitness import evidence
from mlcore.kernels.bitsets import *
from mlcore.kernels.compiling import kernel
from mlcore.kernels.heap import entry, pop, push

def entropy(belongs, known):
    n = sizes(known).clip(1); rate = sizes(belongs) / n
    return n * (entr(rate) + entr(1 - rate))

@kernel
def explain(population, belongs, known, chance, explained):
    covers = population.covers
    queue, left = np.empty(len(covers), np.int64), np.empty(covers.shape[1], np.uint64)
    for c in range(len(belongs)):
        n_queued, total = 0, 0.0
        assign(left, known[c])
        rate = np.float32(count(belongs[c]) / max(1, count(left)))
        for i in range(len(covers)):
            if population.corrected[c, i] > 0.2 * population.fitness[i, c]:
                n_queued = push(queue, n_queued, entry(population.fitness[i, c], i))
        while n_queued:
            i, n_queued = pop(queue, n_queued)
            hits, new = 0, 0
            for w in range(len(left)):
                hits += popcount(covers[i, w] & left[w] & belongs[c, w])
                new += popcount(covers[i, w] & left[w])
            net = evidence(np.float32(hits), np.float32(new), rate) - chance * population.lengths[i]
            if net > 0:
                total += net
                for w in range(len(left)):
                    left[w] &= ~covers[i, w]
        explained[c] = max(explained[c], total)
