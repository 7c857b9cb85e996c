"""The kinds of voting, as the loop sees them."""

from typing import Any, ClassVar, Protocol

from numpy.random import Generator

from mlcore.evolution.population import Population
from mlcore.evolution.task import Task
from mlcore.evolution.voting.any import AnyVoting, FirstVoting
from mlcore.evolution.voting.weighted import WeightedVoting
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints


class Voting(Protocol):
    """What evolution looks for. Its memory is an array that the run's state keeps for it."""

    fitness_is_fixed: ClassVar[bool]
    """Whether a rule is as fit in one generation as in the next."""
    always_selects: ClassVar[bool]
    """Whether its rules are chosen within a budget even if `final_selection` is off."""
    companion: ClassVar[str | None]
    """The voting of a second population, whose rules are candidates too."""
    scoring: Any
    """Its fitness, for `score_covers` and the local search: `FScores` or `Gradients`."""
    newcomer_scoring: Any
    """What newcomers search by. From a random start, an F-score finds broad rules sooner."""
    measured: Ints
    """The consequents that progress is measured by: as a rule, one for each label."""
    uncertainty: Floats
    """What there is to explain about each of them."""
    known: Bits
    """For each consequent, the rows of which it is known whether they belong to it."""
    sides: Flags
    """Consequents x sides: the votes that each stands for."""
    needs: Floats
    """Each consequent's share of the newcomers, in any unit."""

    def __init__(self, task: Task) -> None: ...

    @staticmethod
    def footprint(task: Task) -> tuple[int, int]:
        """Foresee its number of consequents, and the bytes that grow with rows times labels."""

    def first_memory(self) -> Any: ...

    def recall(self, memory: Any) -> None:
        """Take up a memory, which may come from a file."""

    def rows_in_play(
        self, memory: Any, last: Population, parents: Ints, aims: Ints, random: Generator
    ) -> Bits:
        """Return the rows that count for each aim. The last aims are of the parents' children."""

    def learn(self, memory: Any, population: Population, newcomers: Ints, aims: Ints) -> Ints:
        """Change the memory after a generation, and return the phenotypes that went into it."""

    def explain(self, explained: Floats, population: Population) -> None:
        """Bring up to date how much of each label's uncertainty the run has explained."""


VOTINGS: dict[str, type[Voting]] = {
    "any": AnyVoting,
    "weighted": WeightedVoting,
    "first": FirstVoting,
}
