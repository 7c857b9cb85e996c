"""The parts of the algorithm that share a switch.

What a switch's name says, the code reads from the settings. Whatever else goes with it is a *part*,
and is named here. So each part can be left out alone, to measure what it is worth:
`GCClassifier().start(X, y, without={"shared_tokens"})`.
"""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace

from mlcore.evolution.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Parts:
    # Under `survival`.
    survivors: bool
    """The best of a generation live on, and compete with their children."""
    evidence_fitness: bool
    """Unless voting is weighted, fitness is the evidence for a rule, and not its F-score."""
    shared_tokens: bool
    """A row pays its four fittest rules, and not only the first."""
    mating_by_consequent: bool
    """Mates are rules for the same consequent."""
    novel_children: bool
    """Half of the children that get a local search are those that reach into unclaimed rows."""
    probes: bool
    """Some individuals guess at conditions that matter only together."""

    # Under `quantile_thresholds`, since none of them works on the even grid.
    laws: bool
    """A condition may be a formula of two columns."""
    round_thresholds: bool
    """Each candidate's thresholds move to round numbers, where the rows cannot tell."""
    sharp_edges: bool
    """The chosen rules' thresholds move to the exact value of a sharp edge."""
    greedy_rules: bool
    """Some candidates need no evolution: a greedy learner's, or every single condition."""

    # Under `final_selection`, which can pass over rules that it has no use for.
    archive_searched: bool
    """Newcomers and searched rules are archived even if they win no token."""

    # Under `short_rules`.
    always_true_rule: bool
    """A common label may be given to every row."""

    @staticmethod
    def of(settings: Settings, without: Collection[str] = ()) -> "Parts":
        """Return the parts that some settings ask for, less those that are named."""
        names = [field.name for field in fields(Parts)]
        if not set(without) <= set(names):
            raise ValueError(f"without must be a list of these parts: {', '.join(names)}.")
        # Probes and greedy rules are short rules that a search has found, for any label.
        may_search_anywhere = (
            settings.local_search and settings.short_rules and settings.populations == "shared"
        )
        has_quantile_cuts = settings.quantile_thresholds
        parts = Parts(
            survivors=settings.survival,
            evidence_fitness=settings.survival,
            shared_tokens=settings.survival,
            mating_by_consequent=settings.survival,
            novel_children=settings.survival,
            probes=settings.survival and settings.newcomers and may_search_anywhere,
            laws=settings.laws and "laws" not in settings.idle,
            round_thresholds=has_quantile_cuts,
            sharp_edges=has_quantile_cuts,
            greedy_rules=has_quantile_cuts and settings.final_selection and may_search_anywhere,
            archive_searched=settings.final_selection,
            always_true_rule=settings.short_rules and settings.final_selection,
        )
        return replace(parts, **dict.fromkeys(without, False))
