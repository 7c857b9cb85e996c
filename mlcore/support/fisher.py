"""Fisher's exact test of whether a share has fallen."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import hypergeom

from mlcore.support.arrays import Floats


def p_of_fall(
    hits_then: ArrayLike, tries_then: ArrayLike, hits_now: ArrayLike, tries_now: ArrayLike
) -> Floats:
    """Return the chance of so few hits now, if the share is the same. With no tries it is 1.

    The counts are whole numbers, or arrays of one shape. SciPy's `fisher_exact` takes one table at
    a time, and a check of many labels has thousands.
    """
    all_hits, all_tries = np.add(hits_then, hits_now), np.add(tries_then, tries_now)
    p = hypergeom.cdf(hits_now, all_tries, all_hits, tries_now)
    return np.where(np.minimum(tries_then, tries_now) > 0, p, 1.0)
