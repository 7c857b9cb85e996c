"""Learners that estimate probabilities, and then decide for a loss."""

from collections.abc import Callable

from mlcore.learners.base import Learner

BY_NAME: dict[str, Callable[..., Learner]] = {}
