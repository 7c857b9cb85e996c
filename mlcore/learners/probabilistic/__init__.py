"""Learners that estimate probabilities, and then decide for a loss."""

from mlcore.learners.probabilistic.chains import PCC
from mlcore.learners.probabilistic.gfm import GFM
from mlcore.learners.probabilistic.hierarchies import PLT, ClassifierTree
from mlcore.learners.probabilistic.ranking import RankBR

BY_NAME: dict[str, type] = {
    "pcc": PCC,
    "classifier-tree": ClassifierTree,
    "gfm": GFM,
    "rank-br": RankBR,
    "plt": PLT,
}
