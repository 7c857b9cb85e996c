"""The learner's parameters, each declared once. Validation, widgets and the docs all read this.

`parts.py` names the parts of the algorithm behind those switches that stand for several.
"""

from dataclasses import dataclass, replace
from typing import Any

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evolution.stopping import USUAL
from mlcore.support.parameters import MODEL, SEARCH, Parameter, checked_values, declare, declared

OPERATORS, ADDITIONS = "Operators", "Additions"
"""Evolution's own groups. With every addition off, the algorithm is the published one."""

_RATE = (0.0, 1.0)


@dataclass(kw_only=True, eq=False, repr=False)
class Settings:
    """The values of the parameters."""

    objective: str = declare(
        MODEL, "Objective", "The score that the rule set is chosen for.", "micro_f1", OBJECTIVES
    )
    voting: str = declare(
        MODEL,
        "Voting",
        "With 'any', each rule gives its labels by itself. With 'weighted', rules give points that "
        "are added up, which usually predicts better. With 'first' (label powerset), a rule gives "
        "a whole label set, the most precise one that fires decides, and the objective plays no "
        "part.",
        "any",
        ("any", "weighted", "first"),
    )
    genome: str = declare(
        MODEL,
        "Genome",
        "A rule's IF part is 'comparisons' under AND, OR and NOT, or one of GEP-MLC's 'formulas'.",
        "comparisons",
        ("comparisons", "formulas"),
    )
    populations: str = declare(
        MODEL,
        "Populations",
        "All labels have one 'shared' population, or it is split into one 'per_label' (binary "
        "relevance), of at least 10 individuals.",
        "shared",
        ("shared", "per_label"),
    )
    max_conditions: int | None = declare(
        MODEL,
        "Most conditions",
        "The most comparisons that all rules together may make. Unless set, it is 200, or 4 for "
        "each label if that is more. Fewer are used where more don't help. Without final "
        "selection there is no limit, unless one is set.",
        None,
        (1, 100_000),
    )
    consequents: str = declare(
        MODEL,
        "Labels in a rule",
        "With 'combinations' (GC-k), a rule may predict several labels. With 'single' (GC-1), one.",
        "combinations",
        ("combinations", "single"),
    )
    min_coverage: int = declare(
        MODEL,
        "Least rows in a rule",
        "Every rule must cover at least this many training rows.",
        1,
        (1, 1_000_000),
    )
    min_precision: float = declare(
        MODEL,
        "Least precision",
        "Unless voting is weighted, each label of a rule must be right for at least this share of "
        "the training rows that the rule covers.",
        0.0,
        _RATE,
    )
    guidance: str | None = declare(
        MODEL,
        "Guidance",
        "What you know and the data may not, a statement on each line: rules to keep, columns "
        "never to use, directions, a label's precision or recall, and the longest rule.",
        None,
        str,
    )
    population_size: int = declare(
        SEARCH, "Population", "How many candidate rules evolve side by side.", 200, (2, 20_000)
    )
    generations: int | None = declare(
        SEARCH,
        "Generations",
        "How many times the population is bred. Unless set, a run goes on while it is still "
        "finding things, so easy data is quick and hard data gets its time.",
        None,
        (0, 10_000),
    )
    n_genes: int = declare(
        SEARCH,
        "Genes",
        "How many parts a rule may have, joined by AND or in a formula by +.",
        8,
        (1, 16),
    )
    head_length: int = declare(
        SEARCH,
        "Head length",
        "Symbols in a gene's head. A gene makes up to half as many comparisons, rounded up, or in "
        "a formula up to as many sums, products and so on.",
        5,
        (1, 99),
    )
    tournament_size: int = declare(
        SEARCH,
        "Tournament size",
        "A parent is the fittest of this many random individuals. More is greedier.",
        4,
        (1, 100),
    )
    crossover_rate: float = declare(
        OPERATORS,
        "Crossover",
        "The chance that two parents swap one head from some place on, or a stretch of formula.",
        0.3,
        _RATE,
    )
    gene_crossover_rate: float = declare(
        OPERATORS, "Gene crossover", "The chance that two parents swap whole genes.", 0.5, _RATE
    )
    mutation_rate: float = declare(
        OPERATORS, "Mutation", "The chance that a symbol of a child changes.", 0.8, _RATE
    )
    constant_mutation_rate: float = declare(
        OPERATORS,
        "Constant mutation",
        "The chance that one threshold, category or number of a child is drawn anew.",
        0.2,
        _RATE,
    )
    is_transposition_rate: float = declare(
        OPERATORS,
        "IS transposition",
        "The chance that a piece of a child's tail moves to another place in that tail. In a "
        "formula, a piece is copied into a head.",
        0.1,
        _RATE,
    )
    ris_transposition_rate: float = declare(
        OPERATORS,
        "RIS transposition",
        "The chance that a piece of a child's tail moves to the start of that tail. In a "
        "formula, a piece is copied to the start of a head.",
        0.1,
        _RATE,
    )
    token_competition: bool = declare(
        SEARCH,
        "Token competition",
        "Each row rewards only the fittest rules that cover it, so that rules spread over all "
        "labels and rows.",
        True,
    )
    final_selection: bool = declare(
        ADDITIONS,
        "Final selection",
        "Choose the rules that together serve the objective best, instead of keeping every token "
        "winner. Weighted voting always does.",
        True,
    )
    survival: bool = declare(
        ADDITIONS,
        "Survival",
        "Parents compete with their children, and the tokens that a rule wins decide whether it "
        "lives on. With it come shared tokens, mating by label, probes and, unless voting is "
        "weighted, evidence as the fitness.",
        True,
    )
    laws: bool = declare(
        ADDITIONS,
        "Laws",
        "A condition may be the difference, sum, product or ratio of two columns, where that "
        "explains a label far better than the columns do by themselves.",
        True,
    )
    archive: bool = declare(
        ADDITIONS, "Archive", "Good rules of any generation stay candidates for the model.", True
    )
    contains_consequents: bool = declare(
        ADDITIONS,
        "Partial label sets",
        "A rule is right about a row that has its labels, even if the row has others too.",
        True,
    )
    quantile_thresholds: bool = declare(
        ADDITIONS,
        "Exact thresholds",
        "Put thresholds where the values lie, instead of on an even grid, and refine the chosen "
        "ones on the real values. Never test a measurement for equality. Laws, round thresholds "
        "and steady rules need this.",
        True,
    )
    newcomers: bool = declare(
        ADDITIONS,
        "Newcomers",
        "Each generation, add a few new individuals aimed at rows that are still predicted badly. "
        "Some of them guess at conditions that matter only together.",
        True,
    )
    local_search: bool = declare(
        ADDITIONS,
        "Local search",
        "Newcomers and some children try changing, adding and dropping conditions.",
        True,
    )
    precision_fitness: bool = declare(
        ADDITIONS,
        "Precision-leaning fitness",
        "Where fitness is an F-score, as it is for newcomers and without survival, value precision "
        "over recall, and charge for each condition.",
        True,
    )
    short_rules: bool = declare(
        ADDITIONS,
        "Short rules",
        "A gene may be switched off, or be a single comparison.",
        True,
    )

    def checked(self) -> "Settings":
        """Return a copy that holds plain Python values, or say which value is not allowed."""
        values = checked_values(self)
        if self.voting == "weighted" and self.min_precision:
            raise ValueError("min_precision applies only to voting='any' or 'first'. Set it to 0.")
        if self.voting not in (allowed := self.votings):
            cause = "populations='per_label'" if len(allowed) == 1 else "genome='formulas'"
            raise ValueError(f"With {cause}, voting must be {' or '.join(map(repr, allowed))}.")
        return Settings(**values)

    @property
    def votings(self) -> tuple[str, ...]:
        """The kinds of voting that the genome and the populations allow."""
        if self.populations == "per_label":
            return ("any",)
        return ("any", "first") if self.genome == "formulas" else PARAMETERS["voting"].choices

    @property
    def family(self) -> str:
        """The name of the learner that these are settings of."""
        if self.genome == "formulas":
            return "gep-mlc"
        if self.populations == "per_label":
            return "br-gepclass"
        return "lp-gepclass" if self.voting == "first" else "gc-k"

    @property
    def combines(self) -> bool:
        """Whether a rule may give several labels."""
        return self.consequents == "combinations" and self.populations == "shared"

    @property
    def selects_rules(self) -> bool:
        """Whether the rules are tested and chosen. The thesis keeps every token winner instead."""
        return self.final_selection or self.voting == "weighted"

    @property
    def needs_whole_rows(self) -> bool:
        """Whether rules are judged on whole label sets, so that all labels must be known."""
        return self.voting == "first" or (
            self.voting == "any" and self.combines and not self.contains_consequents
        )

    @property
    def idle(self) -> set[str]:
        """The parameters that play no part beside the others."""
        idle = {"min_precision"} if self.voting == "weighted" else set()
        if self.voting == "first" or self.populations == "per_label":
            idle |= {"consequents", "contains_consequents"}
        if self.genome == "formulas":
            idle |= {"quantile_thresholds", "laws"}
        return idle if self.quantile_thresholds else idle | {"laws"}

    def applicable(self) -> "Settings":
        """Return a checked copy, without a value that means nothing beside the others."""
        min_precision = 0.0 if "min_precision" in self.idle else self.min_precision
        return replace(self, min_precision=min_precision).checked()

    def changes_from(self, earlier: "Settings") -> dict[str, Any]:
        """Return the values that differ, except the run's length."""
        if self is earlier:  # Each generation asks, and mostly this is all that it takes.
            return {}
        return {
            name: getattr(self, name)
            for name in PARAMETERS
            if name != "generations" and getattr(self, name) != getattr(earlier, name)
        }

    @property
    def expected_generations(self) -> int:
        return USUAL if self.generations is None else self.generations

    def budget(self, n_labels: int) -> int:
        """Return the most conditions that a model may have."""
        return self.max_conditions or usual_budget(n_labels)


def usual_budget(n_labels: int) -> int:
    """A person can still read 200 conditions. With many labels, each needs a rule or two."""
    return max(200, 4 * n_labels)


PARAMETERS = declared(Settings)

SEED = Parameter(
    SEARCH,
    "Seed",
    "The same seed gives the same rules. Try others to see what is luck.",
    0,
    int,
    (0, 2**32 - 1),
)

PUBLISHED: dict[str, Any] = {
    "population_size": 1000,
    "generations": 60,
    "n_genes": 6,
    "head_length": 35,
    "tournament_size": 2,
    "crossover_rate": 0.7,
    "gene_crossover_rate": 0.0,
    "mutation_rate": 0.2,
    "is_transposition_rate": 0.5,
    "ris_transposition_rate": 0.3,
    **{name: False for name, parameter in PARAMETERS.items() if parameter.group == ADDITIONS},
}
"""Where the thesis's settings differ from the defaults."""

NO_BREEDING: dict[str, Any] = {
    name: 0.0 for name, parameter in PARAMETERS.items() if parameter.group == OPERATORS
}

FORMULAS: dict[str, Any] = {
    "genome": "formulas",
    "consequents": "single",
    "n_genes": 6,
    "head_length": 3,
}
"""Where GEP-MLC's settings differ from GC-k's."""

FAMILIES: dict[str, dict[str, Any]] = {
    "gc-k": {},
    "gep-mlc": FORMULAS,
    "br-gepclass": {"populations": "per_label", "consequents": "single"},
    "lp-gepclass": {"voting": "first"},
}
"""For each `Settings.family`, where its defaults differ from GC-k's."""

PUBLISHED_FORMULAS: dict[str, Any] = {
    **FORMULAS,
    **PUBLISHED,
    "gene_crossover_rate": 0.7,
    "constant_mutation_rate": 0.0,
    "is_transposition_rate": 0.4,
    "ris_transposition_rate": 0.4,
}
"""The thesis's settings for GEP-MLC."""

SELECTING = "objective", "max_conditions"
"""Parameters that only the final selection reads. Runs that differ in no others breed alike."""

SHAPING = (
    "voting",
    "genome",
    "populations",
    "n_genes",
    "head_length",
    "quantile_thresholds",
    "laws",
    "guidance",
)
"""Parameters that give genomes or the run's memory their meaning, so a run cannot change them."""


def read_phases(saved: dict[str, Any]) -> dict[int, Settings]:
    """Read stored settings, by the first generation that was bred under each."""
    return {int(first): Settings(**values).checked() for first, values in saved.items()}
