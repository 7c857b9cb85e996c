"""Preparing a table once for several runs."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from mlcore.evolution.settings import SHAPING, Settings

Prepared = TypeVar("Prepared")


class PreparationCache:
    """Keeps the training rows and the feature space of the latest run, for the next.

    All the runs that are given one cache must learn from the same rows.
    """

    def __init__(self) -> None:
        self._kept: dict[str, tuple[Hashable, Any]] = {}

    def get(self, name: str, settings: Settings, make: Callable[[], Prepared]) -> Prepared:
        """Return what `make` would. It is called only if the settings could change its result."""
        shaping = tuple(getattr(settings, parameter) for parameter in SHAPING)
        key = shaping, settings.selects_rules, settings.needs_whole_rows
        kept = self._kept.get(name)
        if kept is None or kept[0] != key:
            kept = key, make()
            self._kept[name] = kept
        return kept[1]
