"""The kinds of voting, as a search sees them. `rules/voting.py` has what each does to a model."""

from typing import Any, ClassVar, Protocol

from numpy.random import Generator

from mlcore.evolution.fitness.scoring import Scoring
from mlcore.evolution.population import Population
from mlcore.evolution.task import Task
from mlcore.evolution.voting.any import AnyVoting, FirstVoting
from mlcore.evolution.voting.weighted import WeightedVoting
from mlcore.support.arrays import Bits, Flags, Floats, Ints


class Voting(Protocol):
    """What a search looks for.

    It has a *memory* of what earlier rules have dealt with, so that later ones look elsewhere.
    That is one array, which the search's state stores, and the voting changes in place.
    """

    fitness_is_fixed: ClassVar[bool]
    """Whether a rule is as fit in one generation as in the next."""
    companion: ClassVar[str | None]
    """The voting of a second search, which runs beside it and fills an archive of its own."""

    labels: Flags
    """The labels that each consequent gives. Shape (n_consequents, n_labels)."""
    positives: Bits
    """The rows for which each consequent is right. Shape (n_consequents, n_words)."""
    known: Bits
    """The rows in which that is known. Shape (n_consequents, n_words)."""
    sides: Flags
    """The votes that each consequent stands for. Shape (n_consequents, n_sides)."""
    newcomer_shares: Floats
    """Each consequent's share of the newcomers, in any unit. Shape (n_consequents,)."""
    tracked: Ints
    """The consequents that progress is measured by. As a rule there is one for each label."""
    entropy: Floats
    """What there is to explain about each of those."""

    def __init__(self, task: Task) -> None: ...

    @property
    def scoring(self) -> Scoring:
        """Its fitness."""

    @property
    def scoring_from_random_start(self) -> Scoring:
        """What a newcomer's local search goes by."""

    @staticmethod
    def footprint(task: Task) -> tuple[int, int]:
        """Foresee its number of consequents, and the bytes that grow with rows times labels."""

    def first_memory(self) -> Any: ...

    def use_memory(self, memory: Any) -> None:
        """Take up a memory, which may come from a file. Call this before any method below."""

    def rows_in_play(
        self, aims: Ints, parent_rules: Ints | None, last: Population, random: Generator
    ) -> Bits:
        """Return the rows that count in searches around newcomers, or some rules' children.

        The result has shape (n_aims, n_words).
        """

    def learn(self, population: Population, newcomers: Ints, aims: Ints) -> Ints:
        """Update the memory after a generation, and return the rules that went into it.

        `newcomers` has the newcomers' rules, and `aims` the consequent that each was made for.
        """

    def note_explained(self, population: Population, explained: Floats) -> None:
        """Update, in place, the nats that the search has explained of each tracked consequent."""


VOTINGS: dict[str, type[Voting]] = {
    "any": AnyVoting,
    "weighted": WeightedVoting,
    "first": FirstVoting,
}
