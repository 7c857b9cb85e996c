"""The learners that the thesis compares its own with."""

from mlcore.learners.classic.constant import Constant
from mlcore.learners.classic.neighbours import MLkNN
from mlcore.learners.classic.network import BPMLL
from mlcore.learners.classic.pairwise import CLR
from mlcore.learners.classic.powerset import LPTree, RAkEL
from mlcore.learners.classic.relevance import BRLogistic, BRTree

BY_NAME: dict[str, type] = {
    "br-tree": BRTree,
    "lp-tree": LPTree,
    "br-logistic": BRLogistic,
    "rakel": RAkEL,
    "ml-knn": MLkNN,
    "clr": CLR,
    "bp-mll": BPMLL,
    "constant": Constant,
}
