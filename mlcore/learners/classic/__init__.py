"""The learners that the thesis compares its own with."""

from collections.abc import Callable

from mlcore.learners.base import Learner

BY_NAME: dict[str, Callable[..., Learner]] = {}
