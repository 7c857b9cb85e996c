"""The learners that the thesis compares its own with."""

from collections.abc import Callable

from mlcore.learners.base import Learner
from mlcore.learners.classic.relevance import BRLogistic

BY_NAME: dict[str, Callable[..., Learner]] = {"br-logistic": BRLogistic}
